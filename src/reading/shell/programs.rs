//! What is known of programs by their names.

/// They run the rest of the line.
pub const WRAPPERS: &[&str] =
    &["sudo", "env", "time", "nice", "nohup", "command", "exec", "xargs", "do", "then", "else", "if", "!", "{"];
pub const SILENT: &[&str] =
    &["cd", "set", "export", "true", "pushd", "popd", "done", "fi", "}", "for", "test", "[", "sleep"];
pub const LOOKING: &[&str] = &[
    "cat", "sed", "nl", "head", "tail", "grep", "rg", "ls", "find", "fd", "tree", "wc", "sort", "uniq", "cut", "tr",
    "awk", "jq", "diff", "echo", "printf", "pwd", "which", "file", "stat", "du", "date", "ps", "less", "bat", "tee",
];
pub const INTERPRETERS: &[&str] =
    &["python", "python3", "node", "tsx", "bun", "ruby", "perl", "php", "bash", "sh", "zsh"];
/// Those that git's manual calls interrogators.
pub const LOOKING_GIT: &[&str] = &[
    "status",
    "diff",
    "log",
    "show",
    "grep",
    "blame",
    "ls-files",
    "rev-parse",
    "ls-tree",
    "merge-base",
    "shortlog",
    "cat-file",
    "check-attr",
    "check-ignore",
    "cherry",
    "describe",
    "diff-files",
    "diff-index",
    "diff-tree",
    "for-each-ref",
    "merge-tree",
    "name-rev",
    "range-diff",
    "rev-list",
    "show-branch",
    "show-ref",
    "verify-commit",
];
/// These change the repository or the remote, and leave the working files as they are.
pub const BOOKKEEPING_GIT: &[&str] = &[
    "add",
    "commit",
    "push",
    "fetch",
    "branch",
    "tag",
    "remote",
    "config",
    "worktree",
    "ls-remote",
    "reflog",
    "notes",
    "symbolic-ref",
    "update-ref",
];
/// Words that suggest a tool which rewrites files on its own. A wrong guess only adds a caution.
pub const FORMATTING: &[&str] = &["fmt", "format", "fix", "--write", "prettier", "black"];
pub const SWEEPING: &[&str] = &["generate", "codemod", "patch", "unzip", "rsync"];
