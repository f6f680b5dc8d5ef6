//! The owner-only disk cache of STS sessions and signed tokens. Whatever goes wrong in here is a miss, never an error.

use std::fs::{self, DirBuilder, File, Metadata, TryLockError};
use std::hash::{Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use aws_lc_rs::digest::{Context, SHA256};
use jiff::{SignedDuration, Timestamp};

use crate::keys::parse_time;
use crate::{Environment, Keys, Secret, Token, file};

/// The format's version is in the folder's name, so that two versions never read each other's entries.
const FOLDER: &str = "credentials-v1";
/// An entry with less time left is not used, so that a caller always gets a token that lasts.
const MIN_LIFE: SignedDuration = SignedDuration::from_mins(10);
/// No STS session lasts longer.
const MAX_AGE: Duration = Duration::from_secs(12 * 3600);
const LOCK_POLL: Duration = Duration::from_millis(15);

/// A SHA-256 digest of everything that decides an entry, the source's identity included.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint(String);

impl Fingerprint {
    /// `Hash` may feed other bytes after a compiler upgrade, which costs one miss.
    pub fn of(value: &impl Hash) -> Self {
        struct Feed(Context);
        impl Hasher for Feed {
            fn write(&mut self, bytes: &[u8]) {
                self.0.update(bytes);
            }

            fn finish(&self) -> u64 {
                self.0.clone().finish().as_ref().first_chunk().copied().map_or(0, u64::from_le_bytes)
            }
        }
        let mut feed = Feed(Context::new(&SHA256));
        value.hash(&mut feed);
        Self(hex(feed.0.finish().as_ref()))
    }
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// In `EKSPLAIN_CACHE_DIR`, else in the user's cache folder. Nothing is created until something is stored.
    pub fn of_user(env: &Environment) -> Option<Self> {
        let of_user = || {
            let stated = env.path(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" });
            Some(
                stated.filter(|path| path.is_absolute()).or_else(|| Some(env.home()?.join(".cache")))?.join("eksplain"),
            )
        };
        Some(Self { folder: env.path("EKSPLAIN_CACHE_DIR").or_else(of_user)?.join(FOLDER) })
    }

    pub fn token(&self, key: &Fingerprint) -> Option<Token> {
        let entry = self.read(key)?;
        let (expires, value) = entry.expose().split_once(' ')?;
        Some(Token { value: Secret::new(value), expires: parse_time(expires).filter(lasts)? })
    }

    pub fn store_token(&self, key: &Fingerprint, token: &Token) {
        if lasts(&token.expires) {
            self.write(key, &Secret::new(format!("{} {}", token.expiration(), token.value.expose())));
        }
    }

    pub(crate) fn session(&self, key: &Fingerprint) -> Option<Keys> {
        Keys::from_process_json(self.read(key)?.expose()).ok().filter(is_lasting_session)
    }

    /// Keys that do not expire are never stored.
    pub(crate) fn store_session(&self, key: &Fingerprint, keys: &Keys) {
        if is_lasting_session(keys) {
            self.write(key, &keys.to_process_json());
        }
    }

    /// Lets one of several parallel callers fill an entry while the rest wait. Dropping the file lets the next one in.
    pub async fn lock(&self, key: &Fingerprint, patience: Duration) -> Option<File> {
        self.create_folder()?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file =
            options.create(true).write(true).truncate(false).open(self.folder.join(format!("{}.lock", key.0))).ok()?;
        let started = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Some(file),
                Err(TryLockError::WouldBlock) if started.elapsed() < patience => tokio::time::sleep(LOCK_POLL).await,
                Err(_) => return None,
            }
        }
    }

    /// An entry is a checksum, which also binds it to its key, and then its text.
    fn read(&self, key: &Fingerprint) -> Option<Secret> {
        let path = self.folder.join(&key.0);
        if !is_private(&self.folder, Metadata::is_dir) || !is_private(&path, Metadata::is_file) {
            return None;
        }
        let entry = file::read(&path).ok()?;
        let (checksum, text) = entry.split_once('\n')?;
        (checksum == Fingerprint::of(&(key, text)).0).then(|| Secret::new(text))
    }

    fn write(&self, key: &Fingerprint, text: &Secret) -> Option<()> {
        self.create_folder()?;
        self.prune();
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder).ok()?;
        write!(draft, "{}\n{}", Fingerprint::of(&(key, text.expose())).0, text.expose()).ok()?;
        draft.persist(self.folder.join(&key.0)).ok().map(drop)
    }

    fn create_folder(&self) -> Option<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.folder).ok()?;
        is_private(&self.folder, Metadata::is_dir).then_some(())
    }

    fn prune(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|it| it.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > MAX_AGE) {
                // A parallel caller may have been first.
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

fn lasts(end: &Timestamp) -> bool {
    end.duration_since(Timestamp::now()) >= MIN_LIFE
}

fn is_lasting_session(keys: &Keys) -> bool {
    keys.session_token.is_some() && keys.expires.as_ref().is_some_and(lasts)
}

/// Whether a path is of the wanted kind, is no link, and is open to this user alone.
fn is_private(path: &Path, is_kind: fn(&Metadata) -> bool) -> bool {
    fs::symlink_metadata(path).is_ok_and(|metadata| is_kind(&metadata) && is_owner_only(&metadata))
}

#[cfg(unix)]
fn is_owner_only(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o077 == 0
}

/// Files inherit the access list of the user's local application data, which is private.
#[cfg(not(unix))]
fn is_owner_only(_: &Metadata) -> bool {
    true
}
