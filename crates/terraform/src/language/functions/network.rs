//! Functions on IP address ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::{Answer, Call, Function, Gives, MANY, invalid, strings};

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "cidrhost" => (2, 2, Gives::Text, cidrhost),
        "cidrsubnet" => (3, 3, Gives::Text, cidrsubnet),
        "cidrsubnets" => (1, MANY, Gives::List, cidrsubnets),
        "cidrnetmask" => (1, 1, Gives::Text, |call| match network(call)? {
            IpNet::V4(network) => Ok(network.netmask().to_string().into()),
            IpNet::V6(_) => invalid("IPv6 has no netmasks"),
        }),
        "cidrcontains" => (2, 2, Gives::Something, |call| {
            let inner = call.known_text(1)?;
            match inner.parse().ok().or_else(|| inner.parse::<IpAddr>().ok().map(IpNet::from)) {
                Some(inner) => Ok(network(call)?.contains(&inner).into()),
                None => invalid("not an address or a range"),
            }
        }),
        _ => return None,
    })
}

fn network(call: &Call) -> Answer<IpNet> {
    call.known_text(0)?.parse::<IpNet>().map_or_else(|_| invalid("not a range in CIDR notation"), |net| Ok(net.trunc()))
}

/// The greatest offset within a range of this prefix length.
fn last_offset(network: IpNet, prefix: usize) -> u128 {
    u128::MAX.checked_shr((128 - usize::from(network.max_prefix_len()) + prefix) as u32).unwrap_or(0)
}

fn address(network: IpNet, offset: Option<u128>) -> Answer<IpAddr> {
    let Some(offset) = offset.filter(|&offset| offset <= last_offset(network, network.prefix_len().into())) else {
        return invalid("the range is too small");
    };
    Ok(match network.network() {
        IpAddr::V4(start) => Ipv4Addr::from(u32::from(start) + offset as u32).into(),
        IpAddr::V6(start) => Ipv6Addr::from(u128::from(start) + offset).into(),
    })
}

fn longer_prefix(network: IpNet, bits: usize) -> Answer<usize> {
    let prefix = bits.saturating_add(network.prefix_len().into());
    if prefix > usize::from(network.max_prefix_len()) { invalid("the prefix would be too long") } else { Ok(prefix) }
}

fn cidrhost(call: &Call) -> Answer {
    let (network, host) = (network(call)?, call.integer(1)?);
    let from_end =
        || last_offset(network, network.prefix_len().into()).checked_sub(u128::from(host.unsigned_abs()) - 1);
    Ok(address(network, u128::try_from(host).ok().or_else(from_end))?.to_string().into())
}

fn cidrsubnet(call: &Call) -> Answer {
    let network = network(call)?;
    let prefix = longer_prefix(network, call.size(1)?)?;
    let offset = last_offset(network, prefix).saturating_add(1).checked_mul(call.size(2)? as u128);
    Ok(format!("{}/{prefix}", address(network, offset)?).into())
}

fn cidrsubnets(call: &Call) -> Answer {
    let network = network(call)?;
    let (mut subnets, mut next) = (Vec::new(), Some(0u128));
    for at in 1..call.arguments.len() {
        let prefix = longer_prefix(network, call.size(at)?)?;
        if prefix == usize::from(network.prefix_len()) {
            return invalid("each subnet must add at least one bit");
        }
        let size = last_offset(network, prefix) + 1;
        let start = next.and_then(|next| next.checked_next_multiple_of(size));
        subnets.push(format!("{}/{prefix}", address(network, start)?));
        next = start.and_then(|start| start.checked_add(size));
    }
    Ok(strings(subnets))
}
