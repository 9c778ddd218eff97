//! Help texts and completions.

use crate::support::*;

#[test]
fn every_command_has_examples_and_completions() {
    let folder = Folder::new();
    for command in ["", "build", "nearest", "encode", "export", "info"] {
        let help = folder.run(&format!("{command} --help"));
        assert!(help.text().contains(&format!("Examples:\n  visword {command}")), "{command}");
    }
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = folder.run(&format!("completions {shell}"));
        assert!(script.text().contains("max-distance"), "{shell}");
    }
}

#[test]
fn variables_stand_in_for_flags() {
    let folder = Folder::new();
    let status = |line| {
        let variables = [("VISWORD_MEMORY_LIMIT", "1KiB"), ("VISWORD_THREADS", "1")];
        folder.command(line).envs(variables).output().unwrap().status.code()
    };
    assert_eq!(status("info sift.npy"), Some(4));
    assert_eq!(status("info sift.npy --memory-limit 1GiB"), Some(0));
}
