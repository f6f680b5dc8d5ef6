//! The registry. A rule is a file here, a page in `docs/rules`, and fixtures in `crates/eksplain/tests/rules`.

use crate::{Checked, Context};

pub struct Rule {
    pub name: &'static str,
    /// Markdown: a heading, a one-line summary, then the rest.
    pub page: &'static str,
    pub(crate) check: fn(&Context<'_>, &mut Checked),
}

impl Rule {
    pub fn named(name: &str) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.name == name)
    }

    pub fn summary(&self) -> &'static str {
        self.page.lines().skip(1).find(|line| !line.is_empty()).unwrap_or_default()
    }
}

macro_rules! rules {
    ($($module:ident $name:literal,)*) => {
        /// In the order of the chain, from a controller's calls to a client's sign-in.
        pub static RULES: &[Rule] = &[$(Rule {
            name: $module::NAME,
            page: include_str!(concat!("../../../../docs/rules/", $name, ".md")),
            check: $module::check,
        },)*];
    };
}

// Controllers' calls and partitions.

// The rest of the chain.

rules! {
    // Controllers' calls and partitions.

    // The rest of the chain.
}
