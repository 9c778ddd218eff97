//! Concurrent and killed writers of one output.

use std::io::{BufRead, BufReader, Read};
use std::process::Child;

use visword::retrieval::Collection;
use visword::vocabulary::partial_file::PartialFile;

use crate::support::*;

/// Returns a test directory with the images `a` to `d`, and `x.vwindex`, which holds `a`.
fn create_index_directory() -> Folder {
    let directory = Folder::new();
    for name in ["a", "b", "c", "d"] {
        directory.write(name, PAIRS);
    }
    directory.run("index a -o x.vwindex");
    directory
}

fn read_image_names(directory: &Folder) -> Vec<String> {
    Collection::load(directory.path("x.vwindex")).unwrap().names().map(String::from).collect()
}

/// Starts `command`, and returns once it reports that it is waiting for a lock.
#[track_caller]
fn spawn_waiting_command(directory: &Folder, command: &str) -> Child {
    let mut child = directory.command(command).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert!(line.starts_with("note: waiting for another process"), "{command}: {line}");
    child
}

/// Starts a command that writes the partial file of `output`, and then blocks on its full stdout.
fn spawn_blocked_writer(directory: &Folder, output: &str) -> Child {
    let command = format!("export sift.npy --export npy -o {output} -o -");
    let mut child = directory.command(&command).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    child
}

#[test]
fn concurrent_index_updates_keep_every_image() {
    let directory = create_index_directory();
    let expected_entries = directory.names();
    let lock = PartialFile::create(&directory.path("x.vwindex")).unwrap();
    let children = ["b", "c", "d"].map(|name| {
        spawn_waiting_command(&directory, &format!("index {name} --from x.vwindex -o x.vwindex"))
    });
    drop(lock);
    for child in children {
        Done::of(child.wait_with_output().unwrap());
    }
    assert_eq!(read_image_names(&directory), ["a", "b", "c", "d"]);
    assert_eq!(directory.names(), expected_entries);
}

#[test]
fn plain_output_waits_for_lock_and_proceeds_after_kill() {
    let directory = create_index_directory();
    let expected_entries = directory.names();
    let mut writer = spawn_blocked_writer(&directory, "x.vwindex");
    let waiter = spawn_waiting_command(&directory, "index b -o x.vwindex");
    assert_eq!(read_image_names(&directory), ["a"]);
    writer.kill().unwrap();
    writer.wait().unwrap();
    Done::of(waiter.wait_with_output().unwrap());
    assert_eq!(read_image_names(&directory), ["b"]);
    assert_eq!(directory.names(), expected_entries);
}

#[test]
fn next_write_removes_partial_files_of_killed_commands_only() {
    let directory = create_index_directory();
    let entry_count = directory.names().len();
    let mut running_writer = spawn_blocked_writer(&directory, "running.npy");
    let mut killed_writer = spawn_blocked_writer(&directory, "killed.npy");
    killed_writer.kill().unwrap();
    killed_writer.wait().unwrap();
    assert_eq!(directory.names().len(), entry_count + 2);

    directory.run("index b -o x.vwindex");
    assert_eq!(directory.names().len(), entry_count + 1);
    drop(running_writer.stdout.take());
    Done::of(running_writer.wait_with_output().unwrap());
    assert_eq!(directory.rows("running.npy").rows(), directory.rows("sift.npy").rows());
    assert_eq!(directory.names().len(), entry_count + 1);
}

#[test]
fn outputs_in_opposite_orders_do_not_deadlock() {
    let directory = Folder::new();
    let lock = PartialFile::create(&directory.path("a.npy")).unwrap();
    let children = ["-o a.npy -o b.npy", "-o b.npy -o a.npy"]
        .map(|outputs| spawn_waiting_command(&directory, &format!("export pairs.csv {outputs}")));
    // Neither holds the second lock while it waits for the first.
    assert!(PartialFile::try_create(&directory.path("b.npy")).unwrap().is_some());
    drop(lock);
    for child in children {
        Done::of(child.wait_with_output().unwrap());
    }
}
