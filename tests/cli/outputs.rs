//! No input is overwritten, and no file is left half written.

use std::io::Read;

use crate::support::*;

#[test]
fn an_output_never_replaces_an_input_or_another_output() {
    let folder = Folder::new();
    folder.write("set/a.csv", PAIRS);
    folder.write("w.csv", PAIRS);
    for line in [
        "build pairs.csv -o set/../pairs.csv",
        "build set -o set/a.csv",
        "build sift.npy -o w.npy --labels sift.npy",
        "nearest w.csv pairs.csv --export json -o w.csv",
        "encode w.csv pairs.csv --export json -o ./pairs.csv",
        "export w.csv -o w.csv",
    ] {
        folder.refuses(line, 2, "an input too");
    }
    folder.refuses("build pairs.csv -o w.npy --tree ./w.npy", 2, "two outputs");
    folder.refuses("build pairs.csv --stats -", 2, "two outputs");

    let rows = std::fs::File::open(folder.path("pairs.csv")).unwrap();
    let status = folder.command("build - -o pairs.csv").stdin(rows).output().unwrap().status;
    assert_eq!((status.code(), folder.read("pairs.csv")), (Some(2), PAIRS.into()));
}

#[test]
fn a_failure_leaves_every_output_as_it_was() {
    let folder = Folder::new();
    folder.write("old.npy", "old");
    // Only the second export finds that a flat table of two columns is not a DBoW2 tree.
    folder.refuses("export pairs.csv -o old.npy -o w.txt", 2, "32-byte");
    assert_eq!(folder.read("old.npy"), b"old");
}

#[test]
fn a_closed_pipe_is_quiet() {
    let folder = Folder::new();
    let mut child = folder.command("nearest photos.npz sift.npy -k 100").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    assert_eq!(Done::of(child.wait_with_output().unwrap()).stderr, "");
}

#[cfg(unix)]
mod unix {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    use super::*;

    #[test]
    fn a_signal_leaves_no_partial_file() {
        let folder = Folder::new();
        folder.write("w.npy", "old");
        let before = folder.names();
        for signal in [2, 15] {
            // Nothing reads past the first byte, so it stalls with w.npy written but not committed.
            let mut child = folder.command("export sift.npy -o w.npy -o -").spawn().unwrap();
            child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
            assert_eq!(folder.names().len(), before.len() + 1);
            let kill = format!("kill -{signal} {}", child.id());
            assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
            assert_eq!(child.wait().unwrap().signal(), Some(signal));
            assert_eq!((folder.names(), folder.read("w.npy")), (before.clone(), b"old".into()));
        }
    }

    #[test]
    fn links_permissions_and_named_pipes_are_kept() {
        let folder = Folder::new();
        let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
        symlink("pairs.csv", folder.path("link.csv")).unwrap();
        folder.refuses("build pairs.csv -o link.csv", 2, "an input too");

        fs::set_permissions(folder.path("pairs.csv"), Permissions::from_mode(0o640)).unwrap();
        folder.run("build query.csv -o link.csv -o new.csv");
        assert_eq!(folder.rows("pairs.csv"), folder.rows("query.csv"));
        assert_eq!((mode("pairs.csv"), mode("new.csv")), (0o640, mode("query.csv")));

        let pipe = folder.path("pipe.csv");
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let child = folder.command("build query.csv -o pipe.csv").spawn().unwrap();
        assert_eq!(folder.read("pipe.csv"), folder.read("new.csv"));
        Done::of(child.wait_with_output().unwrap());
        assert!(pipe.metadata().unwrap().file_type().is_fifo());
    }
}
