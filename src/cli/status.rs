//! A failure's message in terms of flags, and the exit status that goes with it.

use std::process::ExitCode;

use visword_local::{Failure, Fault};

use super::stderr::say;

/// Spells options as flags that start with `prefix`.
pub fn as_flags(prefix: &str) -> impl Fn(&[(&str, String)]) -> String {
    move |options| {
        let flag = |(name, value): &(&str, String)| {
            format!("{prefix}{} {value}", name.replace('_', "-")).trim_end().to_owned()
        };
        options.iter().map(flag).collect::<Vec<_>>().join(" ")
    }
}

pub fn report(failure: Failure) -> ExitCode {
    say(format_args!("error: {}", failure.message(&as_flags("--"))));
    ExitCode::from(match failure.fault {
        Fault::System => 1,
        // The same as for the mistakes that clap finds.
        Fault::Usage => 2,
        Fault::Input | Fault::Unreadable(_) => 3,
        Fault::Memory => 4,
    })
}
