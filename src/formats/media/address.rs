//! Media that is given by URL. Stores sign such a URL afresh on each load, though the file stays the same.

use crate::base::hash::Hash;
use crate::base::text::starts_with_any;

/// S3 and the stores that copy it keep all their signing parameters under one prefix.
const SIGNING_PREFIXES: &[&str] =
    &["x-amz-", "x-goog-", "x-oss-", "x-obs-", "x-tos-", "x-cos-", "q-sign-", "q-key-", "q-ak", "vercel-blob-"];
const SIGNATURE_ENDINGS: &[&str] = &["signature", "hmac", "securitytoken", "security-token"];
const SIGNATURES: &[&str] = &["sig", "sign", "hm", "hdnts", "__token__", "verify", "auth_key", "ik-s"];
/// What a signature covers: when it lapses, who made it and what it allows. Azure's are the short ones in `s`.
const BESIDE_A_SIGNATURE: &[&str] = &[
    "exp",
    "ex",
    "is",
    "ts",
    "timestamp",
    "nonce",
    "policy",
    "key-pair-id",
    "keyname",
    "ik-t",
    "se",
    "st",
    "sv",
    "sp",
    "sr",
    "ss",
    "si",
    "sip",
    "spr",
    "srt",
    "skoid",
    "sktid",
    "skt",
    "ske",
    "sks",
    "skv",
    "scid",
];
const BESIDE_A_SIGNATURE_ENDINGS: &[&str] = &["expires", "expiry", "expires_at", "accesskeyid", "accessid"];
/// These may be all that names the file, as in `/download?token=…`.
const TOKEN_ENDINGS: &[&str] = &["token", "jwt", "authorization", "tempauth"];
const SCRIPT_ENDINGS: &[&str] = &[".php", ".asp", ".aspx", ".ashx", ".jsp", ".cgi", ".do"];

pub struct Address<'a> {
    /// Everything before the query.
    base: &'a str,
    query: &'a str,
}

fn ends_with_any(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| name.ends_with(ending))
}

fn name_of(parameter: &str) -> String {
    parameter.split('=').next().unwrap_or(parameter).to_ascii_lowercase()
}

fn is_signature(name: &str) -> bool {
    starts_with_any(name, SIGNING_PREFIXES) || ends_with_any(name, SIGNATURE_ENDINGS) || SIGNATURES.contains(&name)
}

impl<'a> Address<'a> {
    pub fn parse(text: &'a str) -> Option<Address<'a>> {
        let (scheme, _) = crate::base::text::head(text, 16).split_once("://")?;
        let (base, query) = text.split_once('?').unwrap_or((text, ""));
        scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()).then_some(Address { base, query })
    }

    /// Without the query, and without a name and password.
    pub fn shown(&self) -> String {
        let (scheme, rest) = self.base.split_once("://").unwrap_or(("", self.base));
        let host_end = rest.find('/').unwrap_or(rest.len());
        let host_start = rest[..host_end].rfind('@').map_or(0, |at| at + 1);
        format!("{scheme}://{}", &rest[host_start..])
    }

    /// Whether the URL says which file it is for even without its token.
    fn names_a_file(&self) -> bool {
        let path = self.base.splitn(4, '/').nth(3).unwrap_or("");
        let last = path.rsplit('/').next().unwrap_or(path);
        let has_extension = last.contains('.') && !ends_with_any(last, SCRIPT_ENDINGS);
        let has_id = |segment: &str| segment.bytes().filter(u8::is_ascii_digit).count() >= 3;
        // Supabase's and Firebase's paths, whose files need no extension.
        let is_in_a_bucket = path.contains("/sign/") || path.contains("/o/");
        has_extension
            || is_in_a_bucket
            || path.split('/').any(has_id)
            || self.query.split('&').any(|parameter| name_of(parameter).ends_with("id"))
    }

    /// The same for every signing of one file. `None` if the URL is not signed.
    pub fn unsigned_hash(&self) -> Option<Hash> {
        let names_a_file = self.names_a_file();
        let signs = |name: &str| is_signature(name) || names_a_file && ends_with_any(name, TOKEN_ENDINGS);
        let (mut is_signed, mut hash) = (false, Hash::of(self.base));
        for parameter in self.query.split('&') {
            let name = name_of(parameter);
            if signs(&name) {
                is_signed = true;
            } else if !BESIDE_A_SIGNATURE.contains(&name.as_str()) && !ends_with_any(&name, BESIDE_A_SIGNATURE_ENDINGS)
            {
                hash = hash.then(Hash::of(parameter));
            }
        }
        is_signed.then_some(hash)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(url: &str) -> Hash {
        Address::parse(url).unwrap().unsigned_hash().unwrap_or(Hash::of(url))
    }

    fn varies(url: &str) -> bool {
        identity(&url.replace('*', "1")) != identity(&url.replace('*', "2"))
    }

    #[test]
    fn a_fresh_signature_is_the_same_file() {
        for url in [
            "https://b.s3.example/a?X-Amz-Date=*&X-Amz-Credential=*&X-Amz-Signature=*&x-id=GetObject",
            "https://b.s3.example/a?AWSAccessKeyId=*&Expires=*&Signature=*",
            "https://storage.example/b/a?X-Goog-Date=*&X-Goog-Signature=*",
            "https://blob.example/c/a?sv=2024&st=*&se=*&skt=*&ske=*&sp=r&sig=*",
            "https://cdn.example/a?Policy=*&Signature=*&Key-Pair-Id=K*",
            "https://p.example/storage/v1/object/sign/avatars/me?token=*",
            "https://p.example/v0/b/app/o/me?alt=media&token=*",
            "https://cdn.example/attachments/a.png?ex=*&is=*&hm=*",
            "https://app.example/file?id=7&access_token=*",
        ] {
            assert!(!varies(url), "{url}");
        }
    }

    #[test]
    fn what_names_the_file_still_counts() {
        for url in [
            "https://app.example/file?id=*",
            "https://app.example/file?id=*&sig=a",
            "https://app.example/*.png?X-Amz-Signature=a",
            "https://app.example/a.png?versionId=*&X-Amz-Signature=a",
            "https://app.example/render?designId=*",
            "https://app.example/camera.jpg?ts=*",
            "https://app.example/download?token=*",
            "https://app.example/get.php?token=*",
        ] {
            assert!(varies(url), "{url}");
        }
    }

    #[test]
    fn no_secret_is_shown() {
        let address = Address::parse("https://me:secret@files.example/a@2x.png?sig=secret").unwrap();
        assert_eq!(address.shown(), "https://files.example/a@2x.png");
    }
}
