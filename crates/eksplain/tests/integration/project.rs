//! A scratch repository to run the binary in.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value as Json;

/// A Terraform root whose one fault is that Karpenter's policy lacks `ec2:CreateFleet`.
const BROKEN: &str = "e2e/stacks/broken";

pub struct Project(tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

impl Project {
    pub fn empty() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write(".git/HEAD", "");
        project
    }

    pub fn broken() -> Self {
        let project = Self::empty();
        project.add_broken(".");
        project
    }

    pub fn add_broken(&self, folder: &str) {
        self.copy(&repository().join(BROKEN), Path::new(folder));
    }

    pub fn mend(&self, folder: &str) {
        self.replace(
            &format!("{folder}/karpenter.tf"),
            r#""ec2:CreateTags","#,
            r#""ec2:CreateTags", "ec2:CreateFleet","#,
        );
    }

    pub fn copy(&self, from: &Path, to: &Path) {
        fs::create_dir_all(self.path(to)).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            if entry.path().is_dir() {
                self.copy(&entry.path(), &to.join(entry.file_name()));
            } else {
                fs::copy(entry.path(), self.path(to).join(entry.file_name())).unwrap();
            }
        }
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} does not hold {old}");
        self.write(path, text.replacen(old, new, 1));
    }

    /// The binary, with an empty environment. The arguments are split at white space.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_eksplain"));
        command.args(args.split_whitespace()).current_dir(self.0.path()).env_clear();
        command
    }

    pub fn run(&self, args: &str) -> Ran {
        Ran::of(&mut self.command(args), "")
    }

    /// The report of `check` with these arguments, which must exit with `code`.
    #[track_caller]
    pub fn check(&self, args: &str, code: i32) -> Json {
        self.run(&format!("check --format json {args}")).json(code)
    }
}

impl Ran {
    pub fn of(command: &mut Command, stdin: &str) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn json(&self, code: i32) -> Json {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// Asserts that the command could not run, and said each of these.
    #[track_caller]
    pub fn refused(&self, words: &[&str]) {
        assert_eq!((self.code, self.stdout.as_str()), (2, ""), "{}", self.stderr);
        words.iter().for_each(|word| assert!(self.stderr.contains(word), "{word:?} is not in: {}", self.stderr));
    }
}

/// The errors and warnings of a report.
pub fn faults(report: &Json) -> Vec<&Json> {
    report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "note").collect()
}

pub fn rules(report: &Json) -> Vec<&str> {
    faults(report).into_iter().map(|finding| finding["rule"].as_str().unwrap()).collect()
}
