//! Gathers the policies that bear on one caller, and puts questions to IAM.

mod cases;
mod organization;
mod sheet;

use std::rc::Rc;

use eksplain_iam::{
    Answer, Decision, Fact, Grant, Hole, HoleKind, Layer, Miss, Policies, Principal, Request, StatementRef, Text,
    Truth, text,
};
use eksplain_model::workload::{Binding, Workload};
use eksplain_model::{Attached, Deployer, PodIdentity, Role, Scope, last_segment};
use eksplain_source::Origin;
use serde_json::Value as Json;
pub use sheet::Sheet;

use crate::Context;
use crate::analysis::identity::differs;
use crate::checked::needs;
use crate::wording::list;

#[derive(Clone)]
pub struct Access<'a> {
    context: &'a Context<'a>,
    pub principal: Principal,
    /// Absent when the role is not in view.
    pub role: Option<&'a Role>,
    pub identity: Vec<Rc<Sheet>>,
    pub boundary: Option<Rc<Sheet>>,
    /// By level.
    pub scps: Vec<Vec<Rc<Sheet>>>,
    pub resource: Option<Rc<Sheet>>,
    pub rcps: Vec<Rc<Sheet>>,
    pub grants: Vec<Grant>,
    /// What its answers rest on.
    pub assumptions: Vec<String>,
    session_tags: Vec<(&'static str, Text)>,
}

impl<'a> Access<'a> {
    /// A caller with no policies of its own.
    pub fn bare(context: &'a Context<'a>, principal: Principal) -> Self {
        let (scps, assumptions) =
            principal.account().map(|account| organization::scps(context, account)).unwrap_or_default();
        let (identity, rcps, grants, session_tags) = Default::default();
        Self {
            context,
            principal,
            role: None,
            identity,
            boundary: None,
            scps,
            resource: None,
            rcps,
            grants,
            assumptions,
            session_tags,
        }
    }

    /// A role by ARN, or by its name in `scope`. It need not be in view.
    pub fn of_role(context: &'a Context<'a>, reference: &str, scope: &Scope) -> Self {
        let stack = context.stack;
        let role = stack.role_in(reference, &scope.account);
        let arn = role.map_or_else(|| role_arn(reference, scope), |role| role.arn.clone());
        let name = role.map_or(last_segment(reference), |role| &role.name);
        let mut access = Self { role, ..Self::bare(context, Principal::role(arn.clone()).in_unnamed_session()) };
        let account = access.principal.account().cloned().unwrap_or_default();
        for attachment in &stack.attachments {
            let is_here = || !differs(stack, &attachment.meta.scope.account, &account).is_yes();
            let is_its = (*attachment.role == *name && is_here()) || eksplain_model::same_thing(&attachment.role, &arn);
            // An attachment to a role that nothing in view tells may be to this one.
            let unplaced = || {
                text::equal(&attachment.role, name).and(|| (stack.role(&attachment.role).is_none() && is_here()).into())
            };
            let doubt = match is_its.then_some(Truth::Yes).unwrap_or_else(unplaced) {
                Truth::No => continue,
                Truth::Yes => attachment.meta.uncertain.clone(),
                Truth::Unknown(hole) => Some(hole),
            };
            let sheet = match &attachment.policy {
                Attached::Inline { name, document } => Sheet::of(name.clone(), document, &attachment.meta.origin),
                Attached::Managed(arn) => Sheet::managed(stack, arn),
            };
            let origin = sheet.origin.or(&attachment.meta.origin);
            let mut sheet = sheet.unless(doubt.as_ref());
            sheet.origin = origin;
            access.identity.push(Rc::new(sheet));
        }
        access.boundary = role.and_then(|role| role.boundary.as_ref()).map(|arn| Rc::new(Sheet::managed(stack, arn)));
        let unseen = || {
            Some(format!(
                "the policies of role {}: add its code, an account dump or a snapshot to the paths",
                Text::from(name)
            ))
        };
        if let Some(needs) = role.map_or_else(unseen, |role| role.meta.open.clone()) {
            if !access.identity.is_empty() {
                access.assumptions.push(format!("the policies of role {name} that are out of view deny nothing"));
            }
            access.identity.push(Rc::new(Sheet::perhaps_allowing("the policies out of view", &needs)));
        }
        access
    }

    /// Every policy in view, taken as those of one role.
    pub fn of_policies_in_view(context: &'a Context<'a>, scope: &Scope) -> Self {
        let stack = context.stack;
        let arn = scope.iam_arn(&Text::concat(&["role/", &Text::hole(HoleKind::Generated, "the controller's role")]));
        let managed =
            stack.policies.iter().map(|policy| Sheet::of(policy.name.clone(), &policy.document, &policy.meta.origin));
        let attached = stack.attachments.iter().filter_map(|attachment| match &attachment.policy {
            Attached::Inline { name, document } => Some(Sheet::of(name.clone(), document, &attachment.meta.origin)),
            Attached::Managed(_) => None,
        });
        let mut access = Self::bare(context, Principal::role(arn).in_unnamed_session());
        access.identity = managed.chain(attached).map(Rc::new).collect();
        if stack.undecided.iter().any(|item| item.unread) {
            access.identity.push(Rc::new(Sheet::perhaps_allowing(
                "the policies out of view",
                "the inputs that could not be read",
            )));
        }
        access.assumptions.push("the policies in view are those of the controller's role".to_owned());
        access
    }

    /// The role that a workload's calls are made with. Absent when it has none of its own.
    pub fn of_workload(context: &'a Context<'a>, workload: &Workload) -> Option<Self> {
        let scope = &workload.meta.scope;
        match &workload.binding {
            Binding::PodIdentity(index) => {
                let association = context.stack.pod_identities.get(*index)?;
                let role = association.target_role.as_ref().unwrap_or(&association.role);
                Some(Self::of_role(context, role, &association.meta.scope).through(association))
            }
            Binding::Irsa(role) => Some(Self::of_role(context, role, scope)),
            Binding::Given(role) => Some(Self::of_role(context, role, scope)),
            Binding::PoliciesInView => Some(Self::of_policies_in_view(context, scope)),
            Binding::OwnCredentials | Binding::None => None,
        }
    }

    /// A deployer may do whatever its own account allows, unless its role is wholly in view.
    pub fn of_deployer(context: &'a Context<'a>, deployer: &Deployer) -> Self {
        let in_view = context.stack.role(&deployer.identity).is_some_and(|role| role.meta.open.is_none());
        if in_view {
            return Self::of_role(context, &deployer.identity, &deployer.meta.scope);
        }
        let is_user = deployer.identity.contains(":user/");
        let principal = if is_user {
            Principal::user(deployer.identity.clone())
        } else {
            Principal::role(deployer.identity.clone())
        };
        let mut access =
            Self::bare(context, principal.in_unnamed_session().in_account(deployer.meta.scope.account.clone()));
        access.identity.push(Rc::new(Sheet::allowing_all("the deployer's own rights")));
        access.assumptions.push("the deployer may do what its own account allows".to_owned());
        access
    }

    /// With the session tags of Pod Identity.
    #[must_use]
    pub fn through(self, association: &PodIdentity) -> Self {
        let session_tags =
            if association.session_tags_disabled { vec![] } else { session_tags(self.context, association) };
        Self { session_tags, ..self }
    }

    /// The same caller with one more policy, to try a fix.
    #[must_use]
    pub fn with_statements(&self, statements: &[Json]) -> Self {
        let mut access = self.clone();
        access.identity.push(Rc::new(Sheet::of_statements("the added policy", statements)));
        access
    }

    /// The same caller, before a resource of `account` that has a policy.
    #[must_use]
    pub fn on(&self, policy: Sheet, account: &str) -> Self {
        Self { resource: Some(Rc::new(policy)), rcps: organization::rcps(self.context, account), ..self.clone() }
    }

    /// A request of this caller, with these condition keys and those of its session.
    pub fn request(&self, action: &str, resource: &str, mut context: eksplain_iam::Context) -> Request {
        for (key, value) in &self.session_tags {
            context.set(&format!("aws:PrincipalTag/{key}"), value.clone());
        }
        // Only Pod Identity sets these tags, so a policy that relies on them fails without it.
        for key in SESSION_TAGS.into_iter().filter(|_| self.session_tags.is_empty() && self.role.is_some()) {
            context.set_fact(&format!("aws:PrincipalTag/{key}"), Fact::Absent);
        }
        context
            .set_unknown_prefix("aws:PrincipalTag/", Hole::new(HoleKind::Any, format!("the tags of {}", self.name())));
        Request { context, ..Request::new(self.principal.clone(), action, resource) }
    }

    /// The decision, with the resource's policy if `on` gave one, and else on the caller's side alone.
    pub fn ask(&self, request: &Request) -> Answer {
        cases::decide(self, request)
    }

    /// The Allows that list the action and do not apply, nearest first.
    pub fn misses(&self, request: &Request, answer: &Answer) -> Vec<Miss> {
        eksplain_iam::misses(request, &self.policies(), answer)
    }

    /// One line on what stopped a denied request, where there is more to say than that nothing allows it.
    pub fn explain(&self, request: &Request, answer: &Answer) -> Option<String> {
        if let Some(&at) = answer.deciding.first().filter(|_| answer.decision == Decision::ExplicitDeny) {
            return Some(format!("{} denies {}", self.describe(at), request.action));
        }
        let miss = self.misses(request, answer).into_iter().next()?;
        Some(format!("nearest miss: {}: {}", self.describe(miss.at), miss.mismatches.first()?))
    }

    /// What decided an answer, in a few words.
    pub fn deciding(&self, answer: &Answer) -> String {
        match (&answer.decision, answer.deciding.first()) {
            (Decision::Undecided(hole), _) => format!("needs {}", needs(hole)),
            (_, Some(_)) => list(answer.deciding.iter().map(|&at| self.describe(at))),
            (Decision::Allow, None) => "it needs no permission".to_owned(),
            (_, None) if answer.lacking.is_empty() => "no Allow".to_owned(),
            (_, None) => format!("no Allow in the {}", list(&answer.lacking)),
        }
    }

    pub fn policies(&self) -> Policies<'_> {
        fn parsed(sheets: &[Rc<Sheet>]) -> Vec<&eksplain_iam::Policy> {
            sheets.iter().map(|sheet| &sheet.policy).collect()
        }
        Policies {
            identity: parsed(&self.identity),
            resource: self.resource.as_ref().map(|sheet| &sheet.policy),
            boundaries: parsed(self.boundary.as_slice()),
            session: vec![],
            scps: self.scps.iter().map(|level| parsed(level)).collect(),
            rcps: parsed(&self.rcps),
            grants: self.grants.iter().collect(),
        }
    }

    pub fn layer(&self, layer: Layer) -> &[Rc<Sheet>] {
        match layer {
            Layer::Identity => &self.identity,
            Layer::Resource => self.resource.as_slice(),
            Layer::Boundary => self.boundary.as_slice(),
            Layer::Scp(level) => self.scps.get(level).map_or(&[], Vec::as_slice),
            Layer::Rcp => &self.rcps,
            Layer::Session | Layer::Grant => &[],
        }
    }

    pub fn sheet(&self, at: StatementRef) -> Option<&Sheet> {
        self.layer(at.layer).get(at.policy).map(Rc::as_ref)
    }

    /// `statement Launch of nodes`.
    pub fn describe(&self, at: StatementRef) -> String {
        self.sheet(at).map_or_else(|| format!("a {}", at.layer), |sheet| sheet.describe(at.statement))
    }

    pub fn origin(&self, at: StatementRef) -> Origin {
        self.sheet(at).map(|sheet| sheet.statement_origin(at.statement)).unwrap_or_default()
    }

    /// The caller's name without its account and path.
    pub fn name(&self) -> Text {
        last_segment(self.principal.name()).into()
    }

    /// Whether the stack shows this role, and so its path.
    pub fn sees_role(&self, arn: &str) -> bool {
        self.context.stack.role(arn).is_some_and(|role| role.meta.open.is_none())
    }

    /// The ARN of the caller.
    pub fn arn(&self) -> &Text {
        self.principal.name()
    }

    /// Where its rights are changed: the role, or else its first policy.
    pub fn place(&self) -> Origin {
        let of_policy =
            || self.identity.iter().find(|sheet| sheet.document.is_some()).map(|sheet| sheet.origin.clone());
        self.role.map(|role| role.meta.origin.clone()).or_else(of_policy).unwrap_or_default()
    }
}

const SESSION_TAGS: [&str; 6] = [
    "eks-cluster-arn",
    "eks-cluster-name",
    "kubernetes-namespace",
    "kubernetes-service-account",
    "kubernetes-pod-name",
    "kubernetes-pod-uid",
];

pub fn session_tags(context: &Context<'_>, association: &PodIdentity) -> Vec<(&'static str, Text)> {
    let named = association.cluster.name.as_deref().map(last_segment);
    let name = named.map_or_else(|| Text::hole(HoleKind::Name, "the cluster's name"), Text::from);
    let cluster = context.stack.cluster(&association.cluster);
    let arn = cluster.map_or_else(
        || association.meta.scope.arn("eks", &["cluster/", &name].concat()),
        |cluster| cluster.arn.clone(),
    );
    let pod = |part: &str| Text::hole(HoleKind::Name, format!("the pod's {part}"));
    let values = [
        arn,
        name,
        association.namespace.value.clone(),
        association.service_account.value.clone(),
        pod("name"),
        pod("uid"),
    ];
    SESSION_TAGS.into_iter().zip(values).collect()
}

fn role_arn(reference: &str, scope: &Scope) -> Text {
    let is_one_hole = text::pieces(reference).count() == 1 && text::has_holes(reference);
    if reference.starts_with("arn:") || is_one_hole {
        reference.into()
    } else {
        scope.iam_arn(&["role/", reference].concat())
    }
}
