use serde::Serialize;
use std::fmt;

/// The kind of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// An option or an argument is wrong.
    InvalidOptions,
    /// A message is not of the `format`.
    InvalidHistory,
    /// Stored state is damaged, or of another format or a later version.
    InvalidState,
    /// What may not be removed is larger than the ceiling.
    CannotFit,
    /// The input is past a limit on size or depth.
    TooLarge,
}

/// Why a call was refused.
#[derive(Debug, Serialize)]
pub struct Error {
    /// For programs.
    pub code: Code,
    /// For people: it names the field or the message at fault.
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// The result of anything that can be refused.
pub type Result<T> = std::result::Result<T, Error>;

impl Code {
    pub(crate) fn because(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into() }
    }
}
