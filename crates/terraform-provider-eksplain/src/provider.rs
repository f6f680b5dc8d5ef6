//! The answers to Terraform's calls.

use std::sync::OnceLock;

use eksplain_aws::Environment;
use tokio::sync::Notify;

use crate::block::Block;
use crate::diagnostic::{error, has_error};
use crate::exec::{self, Exec, Location};
use crate::plugin::messages::{
    ConfigureRequest, Diagnostic, DiagnosticsResponse, DynamicValue, Empty, OpenEphemeralResponse,
    ReadDataSourceResponse, ResourceRequest, ValidateProviderRequest, ValidateProviderResponse,
};
use crate::plugin::value::{self, Arguments};
use crate::validate::validate;
use crate::{schema, sign_in};

/// Terraform starts one process for each provider block, and configures it once.
pub struct Provider {
    env: Environment,
    location: Location,
    arguments: OnceLock<Arguments>,
    stop: Notify,
}

impl Provider {
    pub fn new(env: Environment, location: Location) -> Self {
        Self { env, location, arguments: OnceLock::new(), stop: Notify::new() }
    }

    pub fn validate(request: &ValidateProviderRequest) -> ValidateProviderResponse {
        let diagnostics = decode(request.config.as_ref()).map_or_else(|fault| vec![fault], |it| validate(&it));
        ValidateProviderResponse { diagnostics }
    }

    pub async fn configure(&self, request: ConfigureRequest) -> DiagnosticsResponse {
        let outcome = tokio::select! {
            outcome = self.accept(request.config.as_ref()) => outcome,
            () = self.stop.notified() => Err(vec![error("Interrupted", "Terraform stopped the sign-in.")]),
        };
        DiagnosticsResponse { diagnostics: outcome.err().unwrap_or_default() }
    }

    async fn accept(&self, config: Option<&DynamicValue>) -> Result<(), Vec<Diagnostic>> {
        let arguments = decode(config).map_err(|fault| vec![fault])?;
        // Terraform has shown any warnings when it validated.
        let faults = validate(&arguments);
        if has_error(&faults) {
            return Err(faults);
        }
        if arguments.unknown.is_empty() {
            let block: Block = serde_json::from_value(arguments.known.clone()).map_err(|_| vec![unreadable()])?;
            sign_in::verify(&block, &self.env).await.map_err(|fault| vec![fault])?;
        }
        let twice = |_| vec![error("The provider is configured already", "One process serves one provider block.")];
        self.arguments.set(arguments).map_err(twice)
    }

    pub fn validate_resource(request: &ResourceRequest) -> DiagnosticsResponse {
        DiagnosticsResponse { diagnostics: check_type(request).err().into_iter().collect() }
    }

    pub fn read_data_source(&self, request: &ResourceRequest) -> ReadDataSourceResponse {
        let (state, diagnostics) = self.exec(request, |it| exec::data_source(it, &self.location, &self.env));
        ReadDataSourceResponse { state, diagnostics }
    }

    pub fn open_ephemeral(&self, request: &ResourceRequest) -> OpenEphemeralResponse {
        let (result, diagnostics) = self.exec(request, |arguments| exec::ephemeral(arguments, &self.location));
        OpenEphemeralResponse { result, diagnostics }
    }

    fn exec(
        &self,
        request: &ResourceRequest,
        make: impl FnOnce(&Arguments) -> Result<Exec, Diagnostic>,
    ) -> (Option<DynamicValue>, Vec<Diagnostic>) {
        let unconfigured = || error("The provider is not configured", "Its block must be configured before any use.");
        match check_type(request).and_then(|()| self.arguments.get().ok_or_else(unconfigured)).and_then(make) {
            Ok(Exec { value, warning }) => (Some(value::encode(&value)), warning.into_iter().collect()),
            Err(fault) => (None, vec![fault]),
        }
    }

    pub fn stop(&self) -> Empty {
        self.stop.notify_waiters();
        Empty {}
    }
}

fn decode(config: Option<&DynamicValue>) -> Result<Arguments, Diagnostic> {
    Arguments::decode(config).ok_or_else(unreadable)
}

fn unreadable() -> Diagnostic {
    error("Cannot read the provider block", "Terraform sent a value that does not fit the provider's schema.")
}

fn check_type(request: &ResourceRequest) -> Result<(), Diagnostic> {
    if request.type_name == schema::EXEC {
        return Ok(());
    }
    Err(error("Unknown type", format!("This provider has {}, and no {:?}.", schema::EXEC, request.type_name)))
}
