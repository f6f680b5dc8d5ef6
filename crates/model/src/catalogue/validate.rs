//! What a controller's file must hold to, beyond its shape.

use std::ops::Range;

use super::template::{BUILT_IN, names};
use super::{Call, Controller, FileError, Tag};

/// Twenty times what the largest built-in file has.
const MOST_REQUESTS: usize = 4000;

pub(super) fn validate(controller: &Controller) -> Result<(), FileError> {
    let at = |range: Option<Range<usize>>| move |message| FileError { message, range };
    head(controller).map_err(at(None))?;
    for tag in controller.tags.values().flatten() {
        tag_is_sound(controller, tag.get_ref()).map_err(at(Some(tag.span())))?;
    }
    for call in &controller.calls {
        call_is_sound(controller, call.get_ref()).map_err(at(Some(call.span())))?;
    }
    Ok(())
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(message()) }
}

fn head(controller: &Controller) -> Result<(), String> {
    let plain = |name: &str| !name.is_empty() && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'));
    require(plain(&controller.name), || "`name` may hold only small letters, digits and hyphens".to_owned())?;
    require(controller.versions.contains(controller.newest()), || "`newest` is not among `versions`".to_owned())?;
    let calls = controller.calls.iter().map(toml::Spanned::get_ref);
    let requests: usize = calls.map(|call| call.actions.len() * call.resources.len().max(1)).sum();
    require(requests > 0, || "the file has no `[[call]]` with an action".to_owned())?;
    require(requests <= MOST_REQUESTS, || format!("the calls come to more than {MOST_REQUESTS} requests"))?;
    if let Some(published) = &controller.published {
        require(published.url.contains("{ref}"), || "the `url` of `[published]` needs `{ref}`".to_owned())?;
        published.unless.iter().try_for_each(|name| is_setting(controller, name))?;
        for action in published.lacks.keys() {
            let is_called = controller.calls_using(action).any(|call| call.actions.contains(action));
            require(is_called, || format!("`[published.lacks]` names `{action}`, which no `[[call]]` has"))?;
        }
    }
    for (index, setting) in controller.settings.iter().enumerate() {
        let name = &setting.name;
        require(plain(name), || format!("the setting `{name}` may hold only small letters, digits and hyphens"))?;
        let first = controller.settings.iter().position(|other| other.name == *name);
        require(first == Some(index), || format!("two settings are called `{name}`"))?;
        setting.if_role.iter().flat_map(|shape| &shape.unless).try_for_each(|other| is_setting(controller, other))?;
        for source in &setting.from {
            let places =
                [source.value.is_some(), source.env.is_some(), source.arg.is_some(), !source.objects.is_empty()];
            require(places.iter().filter(|&&given| given).count() == 1, || {
                format!("each `from` of the setting `{name}` needs one of `value`, `env`, `arg` and `objects`")
            })?;
        }
    }
    Ok(())
}

fn is_setting(controller: &Controller, name: &str) -> Result<(), String> {
    require(controller.triggers().any(|(known, _)| known == name), || format!("no `[[setting]]` is called `{name}`"))
}

fn triggers(controller: &Controller, when: &[String]) -> Result<(), String> {
    when.iter().try_for_each(|name| is_setting(controller, name.strip_prefix('!').unwrap_or(name)))
}

fn template(controller: &Controller, text: &str) -> Result<(), String> {
    let paired = [text.matches('{').count(), text.matches('}').count()] == [names(text).count(); 2];
    require(paired, || format!("the braces of `{text}` do not pair up"))?;
    let mut settings = names(text).filter(|name| !name.starts_with('?') && !BUILT_IN.contains(name));
    settings.try_for_each(|name| {
        is_setting(controller, name)
            .map_err(|fault| format!("{fault}: write `{{?{name}}}` for a part that may be anything"))
    })
}

fn tag_is_sound(controller: &Controller, tag: &Tag) -> Result<(), String> {
    require(tag.key.is_some() != tag.from.is_some(), || "a tag needs one of `key` and `from`".to_owned())?;
    tag.from.iter().try_for_each(|name| is_setting(controller, name))?;
    tag.key.iter().chain([&tag.value]).try_for_each(|text| template(controller, text))?;
    triggers(controller, &tag.when)
}

fn call_is_sound(controller: &Controller, call: &Call) -> Result<(), String> {
    for action in &call.actions {
        let word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let exact = action.split_once(':').is_some_and(|(service, name)| word(service) && word(name));
        require(exact, || format!("`{action}` is not one action, such as `s3:GetObject`"))?;
    }
    for resource in &call.resources {
        let shaped = resource == "*" || resource.contains(':') || resource.starts_with('{');
        require(shaped, || format!("`{resource}` is neither an ARN nor short for one, as `sqs:orders` is"))?;
    }
    for set in call.request_tags.iter().chain(&call.resource_tags) {
        require(controller.tags.contains_key(set), || format!("`[tags]` has no set called `{set}`"))?;
    }
    for key in &call.limit {
        let carried = call.context.contains_key(key) || ["aws:RequestedRegion", "aws:TagKeys"].contains(&key.as_str());
        require(carried, || format!("`limit` names `{key}`, which is not in `context`"))?;
    }
    call.resources.iter().chain(call.context.values().flatten()).try_for_each(|text| template(controller, text))?;
    triggers(controller, &call.when)
}
