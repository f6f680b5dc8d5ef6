//! Packs the Terraform provider, as a registry release and as a mirror that needs no registry.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::workspace::{self, PROVIDER};
use crate::{Result, process};

pub const SOURCE: &str = "eksplain.internal/eksplain/eksplain";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const MANIFEST: &str = "{\"version\": 1, \"metadata\": {\"protocol_versions\": [\"6.0\"]}}\n";

#[derive(clap::Args)]
pub struct Args {
    /// Build for this Rust target; may be repeated [default: the host, unless --binary is given]
    #[arg(long, value_name = "TRIPLE")]
    target: Vec<String>,
    /// Pack a binary built elsewhere, such as linux_arm64=path/to/binary; may be repeated
    #[arg(long, value_name = "OS_ARCH=PATH")]
    binary: Vec<String>,
    /// The provider's address in the mirror
    #[arg(long, value_name = "HOST/NAMESPACE/eksplain", default_value = SOURCE)]
    source: String,
    /// Sign the checksums with this GPG key, as registries require
    #[arg(long, value_name = "KEY")]
    sign: Option<String>,
    /// Where to write [default: dist/provider]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result {
    let is_name = |part: &str| part.starts_with(|c: char| c.is_ascii_alphanumeric());
    if !matches!(args.source.split('/').collect::<Vec<_>>()[..], [host, name, "eksplain"] if is_name(host) && is_name(name))
    {
        return Err(format!("--source must be HOST/NAMESPACE/eksplain, such as {SOURCE}").into());
    }
    let out = args.out.clone().unwrap_or_else(|| workspace::root().join("dist/provider"));
    let registry = out.join("registry");
    let mut checksums = String::new();
    let mut release = |name: &str, content: &[u8]| {
        let digest: String = Sha256::digest(content).iter().map(|byte| format!("{byte:02x}")).collect();
        checksums += &format!("{digest}  {name}\n");
        write(&registry.join(name), content)
    };
    for (platform, binary) in binaries(args)? {
        let package = Package::new(&platform, &binary)?;
        release(&package.name, &package.zip)?;
        package.add_to_mirror(&out, &args.source)?;
    }
    release(&format!("{PROVIDER}_{VERSION}_manifest.json"), MANIFEST.as_bytes())?;
    let checksums_file = registry.join(format!("{PROVIDER}_{VERSION}_SHA256SUMS"));
    write(&checksums_file, checksums.as_bytes())?;
    if let Some(key) = &args.sign {
        let flags = ["--batch", "--yes", "--detach-sign", "--local-user", key];
        process::run(Command::new("gpg").args(flags).arg(checksums_file))?;
    }
    println!("wrote {} and {}", registry.display(), out.join("terraform.d").display());
    Ok(())
}

/// The binary of each platform, built where it was not given.
fn binaries(args: &Args) -> Result<BTreeMap<String, PathBuf>> {
    let mut binaries = BTreeMap::new();
    for given in &args.binary {
        let (platform, path) = given.split_once('=').ok_or("--binary takes OS_ARCH=PATH")?;
        binaries.insert(platform.to_owned(), path.into());
    }
    for target in &args.target {
        binaries.insert(platform_of(target)?, workspace::build_provider(&["--release", "--target", target])?);
    }
    if binaries.is_empty() {
        binaries.insert(host_platform()?, workspace::build_provider(&["--release"])?);
    }
    Ok(binaries)
}

pub fn host_platform() -> Result<String> {
    platform_of(&format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS.replace("macos", "darwin")))
}

/// Terraform's name for a Rust target, such as `linux_amd64`.
fn platform_of(target: &str) -> Result<String> {
    let os = target.split('-').find(|part| ["linux", "darwin", "windows", "freebsd"].contains(part));
    match (os, target.split('-').next()) {
        (Some(os), Some("x86_64")) => Ok(format!("{os}_amd64")),
        (Some(os), Some("aarch64")) => Ok(format!("{os}_arm64")),
        _ => Err(format!("no Terraform platform is known for {target}; use --binary OS_ARCH=PATH").into()),
    }
}

pub struct Package {
    name: String,
    zip: Vec<u8>,
}

impl Package {
    pub fn new(platform: &str, binary: &Path) -> Result<Self> {
        let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let Some((os, _)) = platform.split_once('_').filter(|(os, arch)| is_word(os) && is_word(arch)) else {
            return Err(format!("{platform} is not a platform such as linux_amd64").into());
        };
        let content = fs::read(binary).map_err(|error| format!("{}: {error}", binary.display()))?;
        if os == "linux" && is_static_elf(&content) != Some(true) {
            return Err(format!("{} is not a static Linux binary, which Alpine images need", binary.display()).into());
        }
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let suffix = if os == "windows" { ".exe" } else { "" };
        // `DEFAULT` has a fixed time, so one binary always gives one checksum.
        let options = SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Deflated);
        zip.start_file(format!("{PROVIDER}_v{VERSION}{suffix}"), options.unix_permissions(0o755))?;
        zip.write_all(&content)?;
        Ok(Self { name: format!("{PROVIDER}_{VERSION}_{platform}.zip"), zip: zip.finish()?.into_inner() })
    }

    /// Puts the package where Terraform looks when `folder` is the root module.
    pub fn add_to_mirror(&self, folder: &Path, source: &str) -> Result {
        write(&folder.join("terraform.d/plugins").join(source).join(&self.name), &self.zip)
    }
}

fn write(path: &Path, content: &[u8]) -> Result {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, content));
    written.map_err(|error| format!("{}: {error}", path.display()).into())
}

/// Whether a 64-bit little-endian ELF file names no dynamic loader. `None` if it is no such file.
fn is_static_elf(file: &[u8]) -> Option<bool> {
    const LOADER_SEGMENT: usize = 3;
    file.strip_prefix(b"\x7fELF\x02\x01")?;
    let number = |offset: usize, size: usize| {
        let bytes = file.get(offset..offset.checked_add(size)?)?;
        Some(bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    };
    let (table, entry_size, entries) = (number(0x20, 8)?, number(0x36, 2)?, number(0x38, 2)?);
    let kinds = (0..entries).map(|index| number(table.checked_add(index * entry_size)?, 4));
    Some(!kinds.collect::<Option<Vec<_>>>()?.contains(&LOADER_SEGMENT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rust_targets_get_terraform_names() {
        assert_eq!(platform_of("x86_64-unknown-linux-musl").unwrap(), "linux_amd64");
        assert_eq!(platform_of("aarch64-apple-darwin").unwrap(), "darwin_arm64");
        assert_eq!(platform_of("x86_64-pc-windows-msvc").unwrap(), "windows_amd64");
        assert!(platform_of("wasm32-unknown-unknown").is_err());
    }
}
