//! Routes gRPC calls to the provider.

use std::sync::Arc;

use tokio::sync::Notify;
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::http;
use tonic::server::Grpc;
use tonic_prost::ProstCodec;

use super::messages::Empty;
use crate::provider::Provider;
use crate::schema;

#[derive(Clone)]
pub struct Service {
    pub provider: Arc<Provider>,
    pub shutdown: Arc<Notify>,
}

impl Service {
    pub async fn route(self, call: http::Request<Body>) -> http::Response<Body> {
        let Self { provider, shutdown } = &self;
        let path = call.uri().path().to_owned();
        match path.strip_prefix("/tfplugin6.Provider/").unwrap_or(&path) {
            "GetProviderSchema" => unary(call, |Empty {}| async { schema::response() }).await,
            "ValidateProviderConfig" => unary(call, |request| async move { Provider::validate(&request) }).await,
            "ConfigureProvider" => unary(call, |request| provider.configure(request)).await,
            "ValidateDataResourceConfig" | "ValidateEphemeralResourceConfig" => {
                unary(call, |request| async move { Provider::validate_resource(&request) }).await
            }
            "ReadDataSource" => unary(call, |request| async move { provider.read_data_source(&request) }).await,
            "OpenEphemeralResource" => unary(call, |request| async move { provider.open_ephemeral(&request) }).await,
            "CloseEphemeralResource" | "GetResourceIdentitySchemas" => unary(call, |Empty {}| async { Empty {} }).await,
            "StopProvider" => unary(call, |Empty {}| async { provider.stop() }).await,
            // Without this, Terraform waits two seconds each time before it kills the process.
            "/plugin.GRPCController/Shutdown" => {
                shutdown.notify_one();
                unary(call, |Empty {}| async { Empty {} }).await
            }
            _ => Status::unimplemented(format!("the eksplain provider does not serve {path}")).into_http(),
        }
    }
}

/// Decodes one request, and encodes what `answer` makes of it.
async fn unary<Request, Response, Answer>(
    call: http::Request<Body>,
    mut answer: impl FnMut(Request) -> Answer,
) -> http::Response<Body>
where
    Request: prost::Message + Default + 'static,
    Response: prost::Message + 'static,
    Answer: Future<Output = Response>,
{
    let handler = tower::service_fn(|request: tonic::Request<Request>| {
        let response = answer(request.into_inner());
        async { Ok::<_, Status>(tonic::Response::new(response.await)) }
    });
    Grpc::new(ProstCodec::<Response, Request>::default()).unary(handler, call).await
}
