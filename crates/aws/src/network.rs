//! Where calls go, and which STS host a token signs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::profiles::{Profile, Profiles};
use crate::{Environment, Error, Proxy, Settings};

/// The region, and all else that chooses an endpoint.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Network {
    pub region: Option<String>,
    pub use_fips: bool,
    pub use_dual_stack: bool,
    pub(crate) sts_region: Option<String>,
    pub(crate) ca_bundle: Option<PathBuf>,
    pub(crate) proxy: Option<Proxy>,
    /// Custom endpoints by service, strongest first. The empty name stands for every service.
    endpoints: Vec<BTreeMap<String, String>>,
}

/// A host that the EKS authenticator accepts, with the region of its signatures.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StsHost {
    pub name: String,
    pub region: String,
}

struct Partition {
    region_prefix: &'static str,
    domain: &'static str,
    dual_stack_domain: Option<&'static str>,
}

const GOV_CLOUD_PREFIX: &str = "us-gov-";
const COMMERCIAL: Partition =
    Partition { region_prefix: "", domain: "amazonaws.com", dual_stack_domain: Some("api.aws") };
const OTHER_PARTITIONS: [Partition; 6] = [
    Partition {
        region_prefix: "cn-",
        domain: "amazonaws.com.cn",
        dual_stack_domain: Some("api.amazonwebservices.com.cn"),
    },
    Partition { region_prefix: "eusc-", domain: "amazonaws.eu", dual_stack_domain: Some("api.amazonwebservices.eu") },
    Partition { region_prefix: "us-iso-", domain: "c2s.ic.gov", dual_stack_domain: None },
    Partition { region_prefix: "us-isob-", domain: "sc2s.sgov.gov", dual_stack_domain: None },
    Partition { region_prefix: "eu-isoe-", domain: "cloud.adc-e.uk", dual_stack_domain: None },
    Partition { region_prefix: "us-isof-", domain: "csp.hci.ic.gov", dual_stack_domain: None },
];
const GLOBAL_HOST: &str = "sts.amazonaws.com";
pub(crate) const GLOBAL_REGION: &str = "aws-global";

impl StsHost {
    /// Whether a name has the form of a public STS host, in any partition.
    pub(crate) fn is_accepted(name: &str) -> bool {
        let regional = name.strip_prefix("sts.").or_else(|| name.strip_prefix("sts-fips."));
        let Some((region, domain)) = regional.and_then(|rest| rest.split_once('.')) else { return false };
        let partition = Partition::of(region);
        name == GLOBAL_HOST || domain == partition.domain || Some(domain) == partition.dual_stack_domain
    }
}

impl Partition {
    fn of(region: &str) -> &'static Self {
        OTHER_PARTITIONS.iter().find(|partition| region.starts_with(partition.region_prefix)).unwrap_or(&COMMERCIAL)
    }
}

impl Network {
    pub(crate) fn new(
        settings: &Settings,
        env: &Environment,
        profiles: &Profiles,
        profile: Profile<'_>,
    ) -> Result<Self, Error> {
        let setting = |variable: &str, key: &str| env.get(variable).or_else(|| profile.get(key));
        let flag = |variable, key| setting(variable, key).is_some_and(|value| value.eq_ignore_ascii_case("true"));

        let mut endpoints = vec![settings.sts_endpoint.iter().map(|url| ("sts".to_owned(), url.clone())).collect()];
        if !flag("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "ignore_configured_endpoint_urls") {
            endpoints.extend([endpoints_of_environment(env), endpoints_of_profile(profiles, profile)]);
        }
        let region = settings.region.as_deref().or(env.get("AWS_REGION")).or(setting("AWS_DEFAULT_REGION", "region"));
        let mut network = Self {
            region: None,
            use_fips: settings.use_fips.unwrap_or_else(|| flag("AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint")),
            use_dual_stack: settings
                .use_dual_stack
                .unwrap_or_else(|| flag("AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint")),
            sts_region: settings.sts_region.as_deref().map(checked_region).transpose()?,
            ca_bundle: (settings.ca_bundle.clone())
                .or_else(|| setting("AWS_CA_BUNDLE", "ca_bundle").map(|path| env.expand(path))),
            proxy: settings.proxy.clone(),
            endpoints,
        };
        if let Some(region) = region {
            // The SDKs still take `us-east-1-fips` and `fips-us-east-1` as a way to ask for FIPS.
            let plain = region.strip_suffix("-fips").or_else(|| region.strip_prefix("fips-"));
            network.use_fips |= plain.is_some();
            network.region = Some(checked_region(plain.unwrap_or(region))?);
        }
        Ok(network)
    }

    /// The custom endpoint of a service, named as in `AWS_ENDPOINT_URL_<SERVICE>` but in lower case.
    pub fn endpoint(&self, service: &str) -> Option<&str> {
        self.endpoints.iter().find_map(|layer| layer.get(service).or_else(|| layer.get(""))).map(String::as_str)
    }

    pub(crate) fn set_endpoint(&mut self, service: &str, url: &str) {
        self.endpoints.insert(0, BTreeMap::from([(service.to_owned(), url.to_owned())]));
    }

    /// The host that a token signs. Custom endpoints play no part, since the cluster would refuse them.
    pub fn sts_host(&self) -> Result<StsHost, Error> {
        let stated = self.region.as_deref().filter(|region| *region != GLOBAL_REGION);
        let region = stated.unwrap_or("us-east-1");
        if stated.is_none() && !self.use_fips && !self.use_dual_stack {
            return Ok(StsHost { name: GLOBAL_HOST.to_owned(), region: region.to_owned() });
        }
        let partition = Partition::of(region);
        let domain = match (self.use_dual_stack, partition.dual_stack_domain) {
            (false, _) => partition.domain,
            (true, Some(domain)) => domain,
            (true, None) => {
                return Err(Error::invalid(
                    format_args!("clusters in {region} accept no dual-stack STS host"),
                    "unset AWS_USE_DUALSTACK_ENDPOINT and use_dualstack_endpoint",
                ));
            }
        };
        // GovCloud's plain hosts are its FIPS hosts.
        let plain_is_fips = region.starts_with(GOV_CLOUD_PREFIX) && !self.use_dual_stack;
        let service = if self.use_fips && !plain_is_fips { "sts-fips" } else { "sts" };
        Ok(StsHost { name: format!("{service}.{region}.{domain}"), region: region.to_owned() })
    }
}

/// A region becomes part of a host name, so it must be one label.
pub fn checked_region(region: &str) -> Result<String, Error> {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
    if region.len() < 64 && region.split('-').all(is_word) {
        Ok(region.to_owned())
    } else {
        Err(Error::invalid(format_args!("`{region}` is not the name of a region"), "give one such as eu-west-1"))
    }
}

fn endpoints_of_environment(env: &Environment) -> BTreeMap<String, String> {
    env.iter()
        .filter_map(|(name, url)| {
            let service = name.to_str()?.strip_prefix("AWS_ENDPOINT_URL")?.trim_start_matches('_');
            Some((service.to_ascii_lowercase(), url.to_str().filter(|url| !url.is_empty())?.to_owned()))
        })
        .collect()
}

fn endpoints_of_profile(profiles: &Profiles, profile: Profile<'_>) -> BTreeMap<String, String> {
    let services = profile.get("services").and_then(|name| profiles.section("services", name));
    let each = services.into_iter().flatten();
    each.filter_map(|(key, url)| Some((key.strip_suffix(".endpoint_url")?, url.expose())))
        .chain(profile.get("endpoint_url").map(|url| ("", url)))
        .map(|(service, url)| (service.to_owned(), url.to_owned()))
        .collect()
}
