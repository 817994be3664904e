//! Prepares the o200k tables, so that the counter does no work when it starts.

#[cfg(feature = "o200k")]
#[path = "build/o200k/mod.rs"]
mod o200k;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "o200k")]
    o200k::write_tables(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR").as_ref());
}
