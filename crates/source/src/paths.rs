//! Paths, without reading what they name.

use std::path::Path;

/// Joins paths as they are shown, with forward slashes, and removes `.` and `..` where it can.
pub fn join_paths(folder: &str, path: &str) -> String {
    if path.starts_with('/') {
        return path.to_owned();
    }
    let mut steps = Vec::new();
    for step in folder.split('/').chain(path.split('/')).filter(|step| !matches!(*step, "" | ".")) {
        if step == ".." && steps.last().is_some_and(|last| *last != "..") {
            steps.pop();
        } else {
            steps.push(step);
        }
    }
    steps.join("/")
}

/// The top of the repository that holds an absolute path.
pub fn repository_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}
