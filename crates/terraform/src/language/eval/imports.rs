//! What `import` blocks adopt.

use super::{Evaluator, Scope, elements};
use crate::language::syntax::{Expr, Kind, Step};
use crate::language::value::{Data, number_text};

impl Evaluator<'_> {
    /// The addresses of the resources of the wanted types that the root imports. A key that is unknown is left out.
    pub fn imported(&self, wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let (root, mut addresses) = (self.module(0), Vec::new());
        let scope = root.scope();
        for block in &root.config.imports {
            let Some(Kind::Traversal(first, steps)) = block.body.attribute("to").map(|to| &to.kind) else { continue };
            let first = first.reference().concat();
            if !wanted(&first) && !steps.iter().any(|step| matches!(step, Step::Attribute(name) if wanted(name))) {
                continue;
            }
            let Some(for_each) = block.body.attribute("for_each") else {
                addresses.push(self.import_address(scope, &first, steps));
                continue;
            };
            for element in self.repetitions(scope, for_each, elements) {
                let each = scope.bind("each", element.pair());
                addresses.push(self.import_address(scope.with(Some(&each)), &first, steps));
            }
        }
        addresses
    }

    fn import_address(&self, scope: Scope, first: &str, steps: &[Step]) -> String {
        let key = |index: &Expr| match self.eval(scope, index).ok().filter(|key| key.is_known())?.data {
            Data::String(text) => Some(serde_json::Value::from(&*text).to_string()),
            Data::Number(number) => Some(number_text(number)),
            _ => None,
        };
        let written = steps.iter().filter_map(|step| match step {
            Step::Attribute(name) => Some(format!(".{name}")),
            Step::Index(index) => key(index).map(|key| format!("[{key}]")),
            Step::Splat(_) => None,
        });
        first.to_owned() + &written.collect::<String>()
    }
}
