//! Bytes into text, as editors, PowerShell and CI save it.

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("it is binary, not text")]
    Binary,
    #[error("line {line} is neither UTF-8 nor UTF-16")]
    Encoding { line: usize },
    #[error("it is UTF-16 that is cut short or damaged")]
    Utf16,
}

/// How much of a file's start tells its encoding.
const SAMPLE: usize = 1024;

/// Takes UTF-8 and UTF-16, each with or without a byte-order mark, which is dropped. Line ends are kept, unless all are
/// lone carriage returns: a comment would then swallow the file.
pub fn decode(bytes: Vec<u8>) -> Result<String, DecodeError> {
    let text = as_written(bytes)?;
    Ok(if !text.contains('\n') && text.contains('\r') { text.replace('\r', "\n") } else { text })
}

fn as_written(mut bytes: Vec<u8>) -> Result<String, DecodeError> {
    match bytes.as_slice() {
        [0xFF, 0xFE, rest @ ..] => return utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => return utf16(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, ..] => drop(bytes.drain(..3)),
        _ => {}
    }
    let sample = &bytes[..bytes.len().min(SAMPLE)];
    if sample.contains(&0) {
        // Code is mostly ASCII, which UTF-16 writes with every other byte zero.
        let mostly_ascii = |unit: fn([u8; 2]) -> u16| {
            let units = sample.as_chunks().0;
            units.iter().filter(|&&pair| matches!(unit(pair), 9..=126)).count() * 4 > units.len() * 3
        };
        let unit = [u16::from_le_bytes, u16::from_be_bytes].into_iter().find(|&unit| mostly_ascii(unit));
        return utf16(&bytes, unit.ok_or(DecodeError::Binary)?);
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        if error.as_bytes().contains(&0) {
            return DecodeError::Binary;
        }
        DecodeError::Encoding { line: valid.iter().filter(|&&byte| byte == b'\n').count() + 1 }
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, DecodeError> {
    let (pairs, []) = bytes.as_chunks() else { return Err(DecodeError::Utf16) };
    let text: Result<String, _> = char::decode_utf16(pairs.iter().map(|&pair| unit(pair))).collect();
    text.map_err(|_| DecodeError::Utf16).and_then(|text| match text.contains('\0') {
        true => Err(DecodeError::Binary),
        false => Ok(text),
    })
}
