//! The Terraform language, evaluated on demand. Nothing here knows any provider: [`Providers`] speaks for them.
//!
//! These are the signatures alone; the bodies follow.
#![allow(unused_variables, dead_code)]

use std::path::{Path, PathBuf};
use std::sync::Arc;

use eksplain_iam::Hole;
use eksplain_source::{Loader, Node, Origin, Span, Undecided};

/// Where a root module is read from.
pub enum Configuration<'a> {
    Folder(&'a Path),
    SavedPlan(&'a SavedPlan),
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `--var` and `--var-file`, in the order given: the last wins.
    pub variables: Vec<VariableInput>,
    /// The `TF_VAR_*` of the environment, without that prefix.
    pub environment: Vec<(String, String)>,
    /// Without it, the workspace selected in the folder, or else `default`.
    pub workspace: Option<String>,
}

#[derive(Clone, Debug)]
pub enum VariableInput {
    Flag { name: String, value: String },
    File(PathBuf),
}

/// Parsed files. Share one between all evaluators, and threads, that use the same `Files`.
#[derive(Default)]
pub struct ParseCache(());

/// The zip that `terraform plan -out` writes.
pub struct SavedPlan(());

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct InputError(String);

impl SavedPlan {
    /// `path` names the plan in messages, and its folder is where `file` and `templatefile` look.
    pub fn read(path: &Path, bytes: &[u8]) -> Result<Self, InputError> {
        Ok(Self(()))
    }

    /// The refreshed state that the plan starts from, as the JSON of a raw state file.
    pub fn prior_state(&self) -> Option<&str> {
        None
    }
}

/// What providers compute.
pub trait Providers {
    /// Asked once when an expression reads `type.name.attribute`. With `None` the configured argument answers, and
    /// without one a hole named for the address and the attribute.
    fn attribute(&self, instance: Instance<'_>, name: &str) -> Option<Node>;

    /// The computed attributes to list, beside the configured arguments, when a whole resource is used as a value.
    fn attribute_names(&self, mode: Mode, resource_type: &str) -> &[&str] {
        &[]
    }

    /// `provider::aws::arn_parse` and the like. With `None` the result is a hole.
    fn function(&self, provider: &str, name: &str, arguments: &[Node]) -> Option<Node> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Managed,
    Data,
    Ephemeral,
}

pub struct Evaluator<'a>(&'a Loader);

impl<'a> Evaluator<'a> {
    /// Fails only when the folder cannot be listed or holds no Terraform, or a `--var-file` cannot be read.
    pub fn new(
        configuration: Configuration<'a>,
        options: &Options,
        providers: &'a dyn Providers,
        loader: &'a Loader,
        cache: &'a ParseCache,
    ) -> Result<Self, InputError> {
        Ok(Self(loader))
    }

    /// The instances of the wanted types in every module instance. Only their `count` and `for_each` are evaluated.
    pub fn instances(&self, wanted: impl Fn(Mode, &str) -> bool) -> Vec<Instance<'_>> {
        vec![]
    }

    /// Every instance of every module call, unread ones included.
    pub fn module_calls(&self) -> Vec<ModuleCall<'_>> {
        vec![]
    }

    /// Every `provider` block, in every module instance.
    pub fn provider_blocks(&self) -> Vec<Provider<'_>> {
        vec![]
    }

    /// The root's `backend` block, or its `cloud` block under the name `cloud`, with its arguments.
    pub fn backend(&self) -> Option<(String, Node)> {
        None
    }

    /// An output of the root module.
    pub fn output(&self, name: &str) -> Node {
        Node::default()
    }

    /// The JSON or YAML documents in a string, each value with the origin that it had before it was encoded, or its
    /// place in the heredoc, file or template. An unknown string gives one unknown document. `Err` is a syntax error.
    pub fn decode_documents(&self, text: &Node) -> Result<Vec<Node>, InputError> {
        Ok(vec![])
    }

    /// A tree as a JSON string, of which `decode_documents` and `jsondecode` give back that very tree.
    pub fn encode_document(&self, document: &Node) -> Node {
        Node::default()
    }

    /// What was not read: syntax errors, missing modules, limits. Ask last, as evaluation is lazy.
    pub fn problems(&self) -> Vec<Undecided> {
        vec![]
    }
}

/// The missing fact, when a nested block comes from a `dynamic` block that may yield it any number of times, or never.
/// Such a block is a map like any other, with one more entry under the key [`UNCERTAIN`].
pub fn uncertain_block(block: &Node) -> Option<Hole> {
    None
}

pub const UNCERTAIN: &str = "?";

/// One instance of a resource, data source or ephemeral resource.
#[derive(Clone, Copy)]
pub struct Instance<'e>(&'e Evaluator<'e>);

impl<'e> Instance<'e> {
    pub fn evaluator(self) -> &'e Evaluator<'e> {
        self.0
    }

    /// As in state: `module.eks.data.aws_partition.current[0]`. It holds no hole: an unknown key shows as `<name>`.
    pub fn address(self) -> Arc<str> {
        "".into()
    }

    pub fn mode(self) -> Mode {
        Mode::Managed
    }

    pub fn resource_type(self) -> Arc<str> {
        "".into()
    }

    /// The block's header, or the call of the downloaded module that holds it, with the address.
    pub fn origin(self) -> Origin {
        Origin::default()
    }

    /// The missing fact, when the instance may or may not exist.
    pub fn uncertain(self) -> Option<Hole> {
        None
    }

    /// An argument's value, or the nested blocks of that name as a list of maps. Null when there is neither.
    pub fn arg(self, name: &str) -> Node {
        Node::default()
    }

    /// The names of the arguments and nested blocks that are written.
    pub fn arg_names(self) -> Vec<Arc<str>> {
        vec![]
    }

    /// What `type.name.attribute` gives, `Providers` included. Memoised, and safe from cycles.
    pub fn attribute(self, name: &str) -> Node {
        Node::default()
    }

    /// The block's text, when it is in the user's own files.
    pub fn block(self) -> Option<BlockSpans> {
        None
    }

    pub fn provider(self) -> Provider<'e> {
        Provider(self.0)
    }

    /// The addresses, without a last key, in its own `depends_on` and in that of each module around it.
    pub fn depends_on(self) -> Vec<String> {
        vec![]
    }

    /// The calls of the modules around it, outermost first.
    pub fn module_calls(self) -> Vec<ModuleCall<'e>> {
        vec![]
    }
}

/// A provider configuration: a `provider` block, or the empty one that stands in for a missing block.
#[derive(Clone, Copy)]
pub struct Provider<'e>(&'e Evaluator<'e>);

impl Provider<'_> {
    /// Tells configurations apart: `provider.aws`, `module.x.provider.aws.east`.
    pub fn address(self) -> Arc<str> {
        "".into()
    }

    /// The local name: `aws`.
    pub fn name(self) -> Arc<str> {
        "".into()
    }

    pub fn alias(self) -> Option<Arc<str>> {
        None
    }

    /// From `required_providers`, in lower case and without the host: `hashicorp/aws`, `alekc/kubectl`.
    pub fn source(self) -> String {
        String::new()
    }

    /// The version in the lock file.
    pub fn locked_version(self) -> Option<String> {
        None
    }

    pub fn version_constraint(self) -> Option<String> {
        None
    }

    pub fn origin(self) -> Origin {
        Origin::default()
    }

    /// As [`Instance::arg`].
    pub fn arg(self, name: &str) -> Node {
        Node::default()
    }

    pub fn arg_names(self) -> Vec<Arc<str>> {
        vec![]
    }

    pub fn block(self) -> Option<BlockSpans> {
        None
    }
}

/// One instance of a `module` block.
#[derive(Clone, Copy)]
pub struct ModuleCall<'e>(&'e Evaluator<'e>);

impl ModuleCall<'_> {
    pub fn address(self) -> Arc<str> {
        "".into()
    }

    pub fn source(self) -> String {
        String::new()
    }

    pub fn origin(self) -> Origin {
        Origin::default()
    }

    /// False when the module is missing, or one of its files did not parse.
    pub fn is_read(self) -> bool {
        true
    }

    /// The variables that the module declares.
    pub fn variable_names(self) -> Vec<Arc<str>> {
        vec![]
    }

    /// The value that a variable has inside the module: the argument, or else the default.
    pub fn variable(self, name: &str) -> Node {
        Node::default()
    }

    pub fn block(self) -> Option<BlockSpans> {
        None
    }
}

/// Where a block and its parts are written, for patches.
#[derive(Clone, Debug)]
pub struct BlockSpans {
    /// The block's type: `resource`, `statement`, `dynamic`.
    pub name: Arc<str>,
    pub labels: Vec<Arc<str>>,
    /// From the type to the closing brace, which is its last byte.
    pub whole: Span,
    pub arguments: Vec<ArgumentSpans>,
    pub blocks: Vec<BlockSpans>,
}

#[derive(Clone, Debug)]
pub struct ArgumentSpans {
    pub name: Arc<str>,
    /// From the name to the end of the value.
    pub whole: Span,
    pub value: Span,
}

impl Evaluator<'_> {
    pub fn is_root_read(&self) -> bool {
        true
    }

    /// The root's `provider` blocks. No module is expanded.
    pub fn root_provider_blocks(&self) -> Vec<Provider<'_>> {
        vec![]
    }
}

impl<'e> Provider<'e> {
    pub fn evaluator(self) -> &'e Evaluator<'e> {
        self.0
    }
}

impl Instance<'_> {
    /// Calls one of Terraform's own functions.
    pub fn call(self, function: &str, arguments: &[Node]) -> Option<Node> {
        None
    }
}

impl ModuleCall<'_> {
    pub fn is_missing(self) -> bool {
        false
    }

    pub fn arg_names(self) -> Vec<Arc<str>> {
        vec![]
    }

    pub fn arg(self, name: &str) -> Node {
        Node::default()
    }

    pub fn output_names(self) -> Vec<Arc<str>> {
        vec![]
    }

    pub fn output(self, name: &str) -> Node {
        Node::default()
    }
}
