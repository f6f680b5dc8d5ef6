//! The flags of every command that reads a stack.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};
use eksplain_model::ControllerFlag;
use eksplain_terraform::VariableInput;

use super::values;
use crate::config::ConfigArgs;

/// Flatten this last: its heading holds for the flags that follow it.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "What the files cannot show", about = None, long_about = None)]
pub struct StackArgs {
    #[command(flatten)]
    pub facts: Facts,

    /// Also follow modules, links and file() into this folder. By default nothing outside the repository is read
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath, help_heading = "Files")]
    pub allow_path: Vec<PathBuf>,

    #[command(flatten)]
    pub config: ConfigArgs,
}

/// What flags and the configuration can both say about a stack.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct Facts {
    /// The region that the stack is applied in. Replaces the main provider's, to preview a move
    #[arg(long, value_parser = values::region)]
    pub region: Option<String>,

    /// The account that the stack is applied in
    #[arg(long, value_name = "ID", value_parser = values::account)]
    pub account: Option<String>,

    #[command(flatten)]
    pub variables: Variables,

    /// The value of terraform.workspace [default: TF_WORKSPACE, or the workspace selected in the folder]
    #[arg(long, value_name = "NAME", value_parser = values::workspace)]
    pub workspace: Option<String>,

    /// Check a controller as this version, or name one that is installed elsewhere. ROLE is an ARN, a name or a
    /// Terraform address
    #[arg(long = "controller", value_name = "NAME@VERSION[=ROLE]", value_parser = values::controller)]
    pub controllers: Vec<ControllerFlag>,

    /// Describes a workload of your own, in the format of the built-in catalogue
    #[arg(long = "catalogue", value_name = "FILE")]
    pub catalogues: Vec<PathBuf>,

    /// A service control policy that binds the account
    #[arg(long = "scp", value_name = "FILE")]
    pub scps: Vec<PathBuf>,

    /// The KMS key that encrypts an AMI, or without AMI every image that nodes launch
    #[arg(long = "ami-key", value_name = "[AMI=]ARN", value_parser = values::ami_key)]
    pub ami_keys: Vec<(Option<String>, String)>,

    /// The account's default KMS key for EBS volumes
    #[arg(long, value_name = "ARN", value_parser = values::key_arn)]
    pub default_ebs_key: Option<String>,

    /// The policy of a KMS key that is not in the stack
    #[arg(long = "key-policy", value_name = "ARN=FILE", value_parser = values::key_policy)]
    pub key_policies: Vec<(String, PathBuf)>,
}

impl Facts {
    /// Lists grow. Where both speak of one thing, `later` wins.
    pub fn override_with(&mut self, later: Self) {
        self.region = later.region.or(self.region.take());
        self.account = later.account.or(self.account.take());
        self.workspace = later.workspace.or(self.workspace.take());
        self.default_ebs_key = later.default_ebs_key.or(self.default_ebs_key.take());
        self.variables.0.extend(later.variables.0);
        self.catalogues.extend(later.catalogues);
        self.scps.extend(later.scps);
        replace_alike(&mut self.controllers, later.controllers, |controller| &controller.name);
        replace_alike(&mut self.ami_keys, later.ami_keys, |(ami, _)| ami);
        replace_alike(&mut self.key_policies, later.key_policies, |(key, _)| key);
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let var_files = self.variables.0.iter().filter_map(|variable| match variable {
            VariableInput::File(path) => Some(path),
            VariableInput::Flag { .. } => None,
        });
        let key_policies = self.key_policies.iter().map(|(_, path)| path);
        var_files.chain(&self.catalogues).chain(&self.scps).chain(key_policies).cloned()
    }
}

fn replace_alike<T, K: PartialEq>(earlier: &mut Vec<T>, later: Vec<T>, key: impl Fn(&T) -> &K) {
    earlier.retain(|item| later.iter().all(|other| key(other) != key(item)));
    earlier.extend(later);
}

/// `--var` and `--var-file` in the order given, since the last wins as it does in Terraform.
#[derive(Clone, Debug, Default)]
pub struct Variables(pub Vec<VariableInput>);

/// The names and values that are given one by one.
pub fn assignments(variables: &[VariableInput]) -> impl Iterator<Item = (&String, &String)> {
    variables.iter().filter_map(|variable| match variable {
        VariableInput::Flag { name, value } => Some((name, value)),
        VariableInput::File(_) => None,
    })
}

const VARIABLE_FLAGS: [&str; 2] = ["var", "var-file"];

impl clap::Args for Variables {
    fn augment_args(command: Command) -> Command {
        let [var, var_file] = VARIABLE_FLAGS.map(|name| Arg::new(name).long(name).action(ArgAction::Append));
        let file = |path: &str| Ok::<_, std::convert::Infallible>(VariableInput::File(path.into()));
        command.args([
            var.value_name("NAME=VALUE")
                .value_parser(values::variable)
                .help("Set a Terraform variable or a CloudFormation parameter"),
            var_file
                .value_name("FILE")
                .value_hint(ValueHint::FilePath)
                .value_parser(file)
                .help("Read Terraform variables from a .tfvars or .tfvars.json file"),
        ])
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Variables {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |flag| {
            let values = matches.get_many::<VariableInput>(flag).into_iter().flatten().cloned();
            matches.indices_of(flag).into_iter().flatten().zip(values)
        };
        let mut variables: Vec<_> = VARIABLE_FLAGS.into_iter().flat_map(given).collect();
        variables.sort_by_key(|(index, _)| *index);
        Ok(Self(variables.into_iter().map(|(_, variable)| variable).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.extend(Self::from_arg_matches(matches)?.0);
        Ok(())
    }
}
