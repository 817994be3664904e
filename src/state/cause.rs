use serde::Serialize;

/// Why a call compacted, or why it did not.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The request would not have fitted.
    Ceiling,
    /// The provider found the last request too long.
    Overflow,
    /// The caller asked for it.
    Forced,
    /// The agent asked for it, through its tool.
    Agent,
    /// The request was past the threshold.
    Threshold,
    /// The sliding window moved.
    Window,
    /// The cache was lost anyway.
    CacheExpired,
    /// Carrying the removable text had cost as much as the rewrite.
    Pays,
    /// No compaction was due.
    NotDue,
    /// One was due, but would have saved too little.
    NothingToGain,
    /// One was due, but `classify` said to wait.
    Held,
    /// One was due, but there is no usable summary.
    BackingOff,
    /// One was due, and its summary is being prepared in the background.
    Preparing,
}

impl Cause {
    /// In the order of their numbers in stored state.
    pub(super) const ALL: [Cause; 13] = {
        use Cause::*;
        [
            Ceiling,
            Overflow,
            Forced,
            Agent,
            Threshold,
            Window,
            CacheExpired,
            Pays,
            NotDue,
            NothingToGain,
            Held,
            BackingOff,
            Preparing,
        ]
    };

    /// Whether it is the cause of a compaction, rather than of none.
    pub fn compacts(self) -> bool {
        (self as u8) < Cause::NotDue as u8
    }
}
