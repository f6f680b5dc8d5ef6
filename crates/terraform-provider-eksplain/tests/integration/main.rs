//! The built binary, as a plugin and as an exec command. The tests with real Terraform are in `e2e/`.
#![cfg(test)]

mod plugin;
mod token;

/// The binary, with none of the caller's settings.
fn provider() -> std::process::Command {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_terraform-provider-eksplain"));
    command.env_clear().env("AWS_EC2_METADATA_DISABLED", "true");
    command
}

/// Runs a command that must fail with nothing on standard output, and returns its complaint.
fn refusal(command: &mut std::process::Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(output.stdout, b"");
    String::from_utf8(output.stderr).unwrap()
}
