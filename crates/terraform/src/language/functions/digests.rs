//! Hashes, and results that differ from run to run.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use eksplain_iam::HoleKind;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use super::encoding::{from_base64, utf8};
use super::{Answer, Call, Function, Gives, Stop, files, fits, invalid};
use crate::language::limits::VALUE_BYTES;
use crate::language::value::holes;

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name.strip_prefix("file").unwrap_or(name) {
        "md5" => (1, 1, Gives::Text, hash::<Md5>),
        "sha1" => (1, 1, Gives::Text, hash::<Sha1>),
        "sha256" | "base64sha256" => (1, 1, Gives::Text, hash::<Sha256>),
        "sha512" | "base64sha512" => (1, 1, Gives::Text, hash::<Sha512>),
        _ => match name {
            "uuidv5" => (2, 2, Gives::Text, uuidv5),
            "uuid" => (0, 0, Gives::Text, |call| {
                Ok(holes::derived_as(HoleKind::Name, "uuid", &[&call.not_computed().into()]).into())
            }),
            // Another compressor gives other bytes, and the last two take secrets.
            "base64gzip" | "bcrypt" | "rsadecrypt" => {
                (1, 2, Gives::Text, |call| Err(Stop::Missing(call.not_computed())))
            }
            "base64gunzip" => (1, 1, Gives::Text, base64gunzip),
            _ => return None,
        },
    })
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn hash<D: Digest>(call: &Call) -> Answer {
    let digest =
        if call.name.starts_with("file") { D::digest(files::bytes(call)?) } else { D::digest(&*call.known_text(0)?) };
    Ok(if call.name.contains("base64") { STANDARD.encode(digest) } else { hex(&digest) }.into())
}

fn uuidv5(call: &Call) -> Answer {
    let namespace = call.known_text(0)?;
    let space = match ["dns", "url", "oid", "", "x500"].iter().position(|name| **name == *namespace && !name.is_empty())
    {
        Some(number) => Some(0x6ba7b810_9dad_11d1_80b4_00c04fd430c8 + ((number as u128) << 96)),
        None => u128::from_str_radix(&namespace.replace('-', ""), 16).ok().filter(|_| namespace.len() == 36),
    };
    let Some(space) = space else { return invalid("the namespace is not a UUID") };
    let mut bytes = Sha1::new().chain_update(space.to_be_bytes()).chain_update(&*call.known_text(1)?).finalize();
    bytes[6] = bytes[6] & 0x0f | 0x50;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    Ok([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&bytes[part])).join("-").into())
}

fn base64gunzip(call: &Call) -> Answer {
    let (packed, mut bytes) = (from_base64(call)?, Vec::new());
    let unpacked = flate2::read::GzDecoder::new(&packed[..]).take(VALUE_BYTES as u64 + 1).read_to_end(&mut bytes);
    fits(unpacked.or_else(|_| invalid("the bytes are not gzip"))?)?;
    utf8(bytes)
}
