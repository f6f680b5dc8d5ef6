//! The identity of Terraform's default AWS provider.

use eksplain_aws::{Environment, Order, Settings};

use super::{Args, Client, Row};

pub fn row(args: &Args, env: &Environment) -> Row {
    let answer = args.answer(&Settings { order: Order::Go, ..Settings::default() }, env);
    Row { client: Client::Terraform, scope: None, answer }
}
