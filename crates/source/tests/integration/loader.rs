use std::fs;
use std::path::Path;
use std::sync::Arc;

use eksplain_source::{LoadCause, Loader, MAX_FILE_BYTES};
use tempfile::TempDir;

fn tree(paths: &[&str]) -> std::io::Result<TempDir> {
    let folder = tempfile::tempdir()?;
    for path in paths {
        let file = folder.path().join(path);
        fs::create_dir_all(file.parent().unwrap_or(folder.path()))?;
        fs::write(file, path)?;
    }
    Ok(folder)
}

fn loader(working_dir: &Path, given: &str) -> Loader {
    Loader::new(Arc::default(), working_dir, &[given.into()])
}

fn is_outside(loader: &Loader, path: &str) -> bool {
    loader.read(Path::new(path)).is_err_and(|error| matches!(error.cause, LoadCause::Outside))
}

#[test]
fn the_repository_bounds_what_is_read() {
    let folder = tree(&["repo/.git/HEAD", "repo/infra/main.tf", "repo/modules/é x.tf", "other"]).unwrap();
    let loader = loader(&folder.path().join("repo/infra"), ".");
    let loaded = loader.read(Path::new("./../modules/é x.tf")).unwrap();
    assert_eq!(loader.files().get(loaded.id).path, "../modules/é x.tf");
    assert_eq!(loader.read(Path::new("../infra/../modules/é x.tf")).unwrap().id, loaded.id);
    assert!(loader.read(Path::new("absent")).unwrap_err().is_not_found());
    assert!(matches!(loader.read(Path::new("../.git/HEAD")).unwrap_err().cause, LoadCause::Git));
    assert!(is_outside(&loader, "../../other") && is_outside(&loader, "../../absent"));
    assert!(!is_outside(&loader.allowing(&["../..".into()]), "../../other"));
}

#[test]
fn without_a_repository_the_given_paths_do() {
    let folder = tree(&["infra/main.tf", "other"]).unwrap();
    let loader = loader(folder.path(), "infra");
    assert!(!is_outside(&loader, "infra/main.tf") && is_outside(&loader, "other"));
}

#[cfg(unix)]
#[test]
fn links_that_lead_out_and_special_files_are_refused() {
    let folder = tree(&["infra/main.tf", "other"]).unwrap();
    std::os::unix::fs::symlink("../other", folder.path().join("infra/link")).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(folder.path().join("infra/socket")).unwrap();
    let loader = loader(folder.path(), "infra");
    assert!(is_outside(&loader, "infra/link"));
    assert!(matches!(loader.read(Path::new("infra/socket")).unwrap_err().cause, LoadCause::Special));
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let folder = tree(&[]).unwrap();
    fs::File::create(folder.path().join("big")).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
    assert!(matches!(loader(folder.path(), ".").bytes(Path::new("big")).unwrap_err().cause, LoadCause::TooLarge));
}

#[test]
fn an_overlay_replaces_and_adds_files() {
    let folder = tree(&["infra/main.tf"]).unwrap();
    let texts = [("infra/main.tf".to_owned(), "patched".into()), ("infra/added.tf".to_owned(), "new".into())];
    let patched = loader(folder.path(), ".").with_overlay(Arc::default(), texts);
    let entries = patched.list(Path::new("infra")).unwrap();
    let texts: Vec<_> = entries.iter().map(|entry| patched.text(&entry.path).unwrap()).collect();
    assert_eq!(texts, ["new", "patched"]);
}
