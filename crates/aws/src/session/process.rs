//! Credentials from a profile's `credential_process`.

use tokio::process::Command;

use crate::{Environment, Error, ErrorKind, Keys, Order, Secret, child};

pub(super) async fn keys(line: &Secret, order: Order, env: &Environment) -> Result<Keys, Error> {
    // The Go SDK hands the line to a shell. The CLI splits it itself, and so expands nothing.
    let words = match order {
        Order::Go if cfg!(windows) => ["cmd.exe", "/C", line.expose()].map(str::to_owned).to_vec(),
        Order::Go => ["/bin/sh", "-c", line.expose()].map(str::to_owned).to_vec(),
        Order::Cli => split_words(line.expose()).unwrap_or_default(),
    };
    let Some((program, arguments)) = words.split_first() else {
        return Err(Error::invalid("the command has an unclosed quote", "correct credential_process"));
    };
    let mut command = Command::new(program);
    command.args(arguments);
    let output = child::output(command, env).await?.ok_or_else(|| {
        Error::invalid(format_args!("there is no program `{program}`"), "install it, or give its full path")
    })?;
    Keys::from_process_json(output.expose()).map_err(|fault| {
        let problem = format!("the command's output cannot be used: {fault}");
        Error::new(ErrorKind::Unavailable, problem, "have it print Version 1, AccessKeyId and SecretAccessKey as JSON")
    })
}

/// Splits at spaces outside quotes. On Windows a backslash is part of a path, and only double quotes count.
fn split_words(line: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        match (c, quote) {
            (_, Some(open)) if c == open => quote = None,
            ('\\', None) if cfg!(unix) => word.get_or_insert_default().push(chars.next()?),
            ('\\', Some('"')) if cfg!(unix) => {
                word.get_or_insert_default().push(chars.next_if(|next| matches!(next, '"' | '\\')).unwrap_or(c));
            }
            (_, None) if c == '"' || (c == '\'' && cfg!(unix)) => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            (_, None) if c.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

#[cfg(all(test, unix))]
mod tests {
    use super::split_words;

    #[test]
    fn splits_as_a_posix_shell_does() {
        let words = split_words(r#"get  'a b' "c \"d\" \e" f\ g '' $HOME"#).unwrap();
        assert_eq!(words, ["get", "a b", r#"c "d" \e"#, "f g", "", "$HOME"]);
        assert_eq!(split_words("get 'open"), None);
    }
}
