//! Which files of a directory are read, skipped or rejected.

use std::fs;
use std::path::Path;

use crate::support::*;

const PHOTO_NAMES: [&str; 2] = ["astronaut-1.jpg", "astronaut-2.jpg"];

fn read_photo(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("samples/photos").join(name)).unwrap()
}

/// Returns a test directory whose subdirectory `p` holds `PHOTO_NAMES`.
fn create_photo_directory() -> Folder {
    let directory = Folder::new();
    for name in PHOTO_NAMES {
        directory.write(&format!("p/{name}"), read_photo(name));
    }
    directory
}

/// Adds photos that cannot be read to `p`, and returns their paths.
fn write_unreadable_photos(directory: &Folder) -> [&'static str; 5] {
    let photo = read_photo("coffee-1.jpg");
    let files: [(&str, &[u8]); 5] = [
        ("p/0-truncated.jpg", &photo[..photo.len() / 2]),
        ("p/empty.GIF", b""),
        ("p/sub/numbers.png", PAIRS.as_bytes()),
        ("p/truncated-without-extension", &photo[..photo.len() / 2]),
        ("p/unsupported.raf", b"FUJIFILMCCD-RAW 0201"),
    ];
    for (path, content) in files {
        directory.write(path, content);
    }
    files.map(|(path, _)| path)
}

/// Runs `visword features` on `inputs`, and returns the image names and stderr.
#[track_caller]
fn extract_image_names(directory: &Folder, inputs: &str) -> (Vec<String>, String) {
    let stderr = directory.run(&format!("features {inputs} --photo-size 128 -o names.npz")).stderr;
    let rows = directory.rows("names.npz");
    (rows.images().unwrap().iter().map(|image| image.name.clone()).collect(), stderr)
}

#[test]
fn every_command_skips_other_files_and_unreadable_photos() {
    let directory = create_photo_directory();
    directory.run("build p --words 20 -o w.visword");
    directory.run("index p -o x.vwindex");
    let commands = [
        "build p --words 20",
        "index p -o -",
        "search x.vwindex p",
        "pairs p",
        "features p -o -",
        "encode w.visword p",
        "nearest w.visword p",
        "evaluate w.visword p",
    ];
    let expected_outputs = commands.map(|command| directory.run(command).stdout);

    directory.write("p/README.txt", "Photos of the trip");
    directory.write("p/K.txt", "1 0 0\n0 1 0\n0 0 1\n");
    directory.write("p/astronaut-1.txt", "");
    directory.write("p/astronaut-1.jpg.xmp", "<x:xmpmeta/>");
    directory.write("p/astronaut-2.npy", directory.read("sift.npy"));
    directory.write("p/videos/clip.MOV", b"\0\0\0\x14ftypqt  \0\0\0\0qt  ");
    directory.write("p/videos/clip.THM", read_photo("coffee-1.jpg"));
    directory.write("p/x.vwindex", directory.read("x.vwindex"));
    let unreadable_paths = write_unreadable_photos(&directory);
    for (command, expected_output) in commands.into_iter().zip(expected_outputs) {
        let Done { stdout, stderr } = directory.run(command);
        assert!(stdout == expected_output, "{command}");
        assert_eq!(stderr.matches("skipped 8 files that are not photos").count(), 1, "{stderr}");
        directory.refuses(&format!("{command} --strict"), 3, unreadable_paths[0]);
        for path in unreadable_paths {
            assert!(stderr.contains(&format!("note: skipped {path}: ")), "{command}: {stderr}");
        }
    }
    let info = directory.run("info p").json();
    assert_eq!(info["images"], 2);
    assert_eq!(info["notes"].as_array().unwrap().len(), 1 + unreadable_paths.len());
    assert_eq!(directory.run("pairs p --quiet").stderr, "");
}

#[test]
fn strict_lists_all_unreadable_photos_and_allows_other_files() {
    let directory = create_photo_directory();
    directory.write("p/README.txt", "Photos of the trip");
    assert_eq!(extract_image_names(&directory, "p --strict").0, PHOTO_NAMES);
    for path in write_unreadable_photos(&directory) {
        directory.refuses("info p --strict --photo-size 64", 3, &format!("\n  {path}: "));
    }
}

#[test]
fn every_photo_extension_marks_a_file_as_photo() {
    let directory = create_photo_directory();
    for extension in visword::photos::EXTENSIONS {
        directory.write(&format!("p/empty.{extension}"), "");
    }
    let (_, stderr) = extract_image_names(&directory, "p");
    let skipped_count = stderr.matches("the file is empty").count();
    assert_eq!(skipped_count, visword::photos::EXTENSIONS.len(), "{stderr}");
}

#[test]
fn index_counts_unchanged_and_unreadable_photos_as_skipped() {
    let directory = create_photo_directory();
    directory.run("index p -o x.vwindex");
    directory.write("p/coffee.jpg", read_photo("coffee-1.jpg"));
    write_unreadable_photos(&directory);
    let stderr = directory.run("index p --from x.vwindex -o x.vwindex").stderr;
    let expected = "1 added, 0 replaced, 7 skipped (2 unchanged, 5 unreadable).";
    assert!(stderr.contains(expected), "{stderr}");
}

#[test]
fn explicit_file_and_directory_without_readable_photo_fail() {
    let directory = create_photo_directory();
    directory.write("p/README.txt", "Photos of the trip");
    directory.write("p/bad/empty.jpg", "");
    directory.write("p/bad/notes.txt", "Nothing here");
    directory.refuses("info p/bad", 3, "p/bad: no photo in the directory can be read");
    directory.refuses("pairs p/astronaut-1.jpg p/bad", 3, "p/bad/empty.jpg: the file is empty");
    directory.refuses("pairs p p/bad/empty.jpg", 3, "p/bad/empty.jpg: the file is empty");
    directory.refuses("pairs p p/README.txt", 3, "p/README.txt: ");
}

#[test]
fn photo_over_memory_limit_fails_instead_of_being_skipped() {
    let directory = create_photo_directory();
    let flags = "--photo-size 64 --memory-limit 8MB";
    assert_eq!(directory.run(&format!("info p {flags}")).json()["images"], 2);
    let mut padded_photo = read_photo("coffee-1.jpg");
    padded_photo.resize(9_000_000, 0);
    directory.write("p/large.jpg", padded_photo);
    directory.refuses(&format!("info p {flags}"), 4, "p/large.jpg");
}

#[test]
fn thumbnail_and_trash_directories_are_skipped_unless_named() {
    let directory = create_photo_directory();
    for name in
        ["@eaDir/a.jpg", "#recycle", "$Recycle.Bin/S-1", "2024/@Recycle", "My Previews.lrdata"]
    {
        directory.write(&format!("p/{name}/thumbnail.jpg"), read_photo("coffee-1.jpg"));
    }
    let (names, stderr) = extract_image_names(&directory, "p");
    assert_eq!(names, PHOTO_NAMES);
    assert!(stderr.contains("skipped 5 thumbnail or trash directories"), "{stderr}");
    assert_eq!(extract_image_names(&directory, "p/#recycle").0, ["thumbnail.jpg"]);
}

#[test]
fn output_inside_photo_directory_is_not_an_input() {
    let directory = create_photo_directory();
    let outputs = [("index", "p/x.vwindex"), ("features", "p/x.npz"), ("pairs", "p/pairs.txt")];
    let run_commands = || {
        outputs.map(|(command, path)| {
            directory.run(&format!("{command} p -o {path}"));
            directory.read(path)
        })
    };
    assert!(run_commands() == run_commands());
    directory.refuses("pairs p -o p/astronaut-1.jpg", 2, "an input too");
}

#[test]
fn stray_photo_does_not_hide_descriptor_files() {
    let directory = Folder::new();
    for index in 0..5 {
        directory.write(&format!("wide/{index}.csv"), directory.read("query.csv"));
        directory.write(&format!("narrow/{index}.csv"), PAIRS);
        directory.write(&format!("named/{index}.jpg"), directory.read("query.csv"));
    }
    directory.write("wide/plot.jpg", read_photo("coffee-1.jpg"));
    directory.write("narrow/plot.jpg", read_photo("coffee-1.jpg"));

    let info = directory.run("info wide").json();
    assert_eq!(info["images"], 6);
    assert!(info["notes"].to_string().contains("including the photo wide/plot.jpg"), "{info}");
    directory.refuses("info narrow", 3, "plot.jpg has 128 columns");
    assert_eq!(directory.run("info named").json()["images"], 5);
    assert_eq!(extract_image_names(&directory, "wide").0, ["plot.jpg"]);

    directory.write("wide/README.txt", "Descriptors of the trip");
    directory.refuses("info wide", 3, "wide/README.txt: ");
}

#[test]
fn stray_photo_does_not_hide_descriptor_files_with_its_stem() {
    let directory = Folder::new();
    for index in 0..20 {
        directory.write(&format!("scenes/{index}/features.csv"), directory.read("query.csv"));
    }
    directory.write("scenes/features.jpg", read_photo("coffee-1.jpg"));
    assert_eq!(directory.run("info scenes").json()["images"], 21);
}

#[test]
fn sidecars_and_calibration_files_do_not_hide_photos() {
    let directory = create_photo_directory();
    for name in PHOTO_NAMES {
        directory.write(&format!("p/{name}.csv"), directory.read("query.csv"));
        directory
            .write(&format!("p/sift/{}", name.replace("jpg", "csv")), directory.read("query.csv"));
    }
    for name in ["K1", "K2", "R", "E", "F"] {
        directory.write(&format!("p/{name}.txt"), "1 0 0\n0 1 0\n0 0 1\n");
    }
    let info = directory.run("info p").json();
    assert_eq!(info["images"], 2);
    assert_eq!(info["format"], "photo");
}

#[test]
fn descriptor_format_option_reads_every_file() {
    let directory = Folder::new();
    directory.write("dumps/a", [1, 2, 3, 4]);
    directory.write("dumps/b", b"\xff\xd8\xff\xe0");
    assert_eq!(directory.run("info dumps --format raw-u8 --dim 2").json()["rows"], 4);
}

#[test]
fn streamed_build_skips_the_same_photos_in_every_pass() {
    let directory = create_photo_directory();
    for index in 0..30 {
        directory.write(&format!("rows/{index}.npy"), directory.read("sift.npy"));
    }
    let run_build = || {
        let outputs = "-o w.npy --idf idf.npy --labels labels.npy";
        let flags = "--threads 2 --words 50 --sample 2000 --photo-size 128 --memory-limit 16MiB";
        let stderr = directory.run(&format!("build p rows {outputs} {flags}")).stderr;
        (["w.npy", "idf.npy", "labels.npy"].map(|name| directory.read(name)), stderr)
    };
    // The rows exceed the limit, so the build must read them again.
    directory.refuses("info rows --memory-limit 16MiB", 4, "--memory-limit");
    let (expected_outputs, _) = run_build();
    let unreadable_paths = write_unreadable_photos(&directory);
    let (outputs, stderr) = run_build();
    assert!(outputs == expected_outputs);
    assert_eq!(stderr.matches("note: skipped").count(), unreadable_paths.len(), "{stderr}");
}

#[test]
fn retain_readable_files_leaves_the_files_that_are_read() {
    let directory = create_photo_directory();
    directory.write("p/README.txt", "Photos of the trip");
    let unreadable_paths = write_unreadable_photos(&directory);
    let mut inputs = visword_local::InputFiles::find(&[directory.path("p")], u64::MAX).unwrap();
    let skipped = inputs
        .retain_readable_files(&Default::default(), u64::MAX, &visword::Control::new())
        .unwrap();
    let names: Vec<_> = inputs.files.iter().map(|file| inputs.image_name(file)).collect();
    assert_eq!(names, PHOTO_NAMES);
    assert_eq!(skipped.unreadable.len(), unreadable_paths.len());
    assert_eq!(skipped.other_file_count, 1);
}

#[cfg(unix)]
mod unix {
    use std::fs::Permissions;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use super::*;

    #[test]
    fn broken_links_and_loops_are_skipped_only_among_photos() {
        let directory = create_photo_directory();
        directory.write("sibling/coffee.jpg", read_photo("coffee-1.jpg"));
        let links = [("broken.jpg", "gone.jpg"), ("self", "self"), ("here", "."), ("parent", "..")];
        for (name, target) in links {
            symlink(target, directory.path("p").join(name)).unwrap();
        }
        let (names, stderr) = extract_image_names(&directory, "p --strict");
        assert_eq!(names, PHOTO_NAMES);
        assert!(stderr.contains("skipped 4 files that are not photos"), "{stderr}");

        symlink("../sibling", directory.path("p/linked")).unwrap();
        assert_eq!(extract_image_names(&directory, "p").0[2..], ["linked/coffee.jpg"]);

        directory.write("rows/a.csv", PAIRS);
        symlink("gone.csv", directory.path("rows/b.csv")).unwrap();
        directory.refuses("info rows", 3, "rows/b.csv");
    }

    #[test]
    fn photos_and_subdirectories_without_permission_are_named() {
        const UNPRIVILEGED_UID: u32 = 65534;
        let directory = create_photo_directory();
        let set_mode = |path, mode| {
            fs::set_permissions(directory.path(path), Permissions::from_mode(mode)).unwrap();
        };
        directory.write("p/private.jpg", read_photo("coffee-1.jpg"));
        directory.write("p/locked/a.jpg", read_photo("coffee-1.jpg"));
        // Root ignores permissions, and another user may have no access to the build directory.
        let program = directory.path("visword");
        let copy_status =
            Command::new("cp").arg(env!("CARGO_BIN_EXE_visword")).arg(&program).status();
        assert!(copy_status.unwrap().success());
        set_mode("", 0o755);
        set_mode("p/private.jpg", 0);
        set_mode("p/locked", 0);
        let run_info = |flags: &[&str]| {
            let mut command = Command::new(&program);
            command.current_dir(directory.path("")).args(["info", "p"]).args(flags);
            if program.metadata().unwrap().uid() == 0 {
                command.uid(UNPRIVILEGED_UID);
            }
            command.output().unwrap()
        };
        let info = Done::of(run_info(&[])).json();
        let strict_output = run_info(&["--strict"]);
        set_mode("p/locked", 0o755);

        assert_eq!(info["images"], 2);
        assert_eq!(strict_output.status.code(), Some(3));
        for path in ["p/private.jpg", "p/locked"] {
            assert!(info["notes"].to_string().contains(path), "{info}");
            assert!(String::from_utf8_lossy(&strict_output.stderr).contains(path));
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn non_utf8_names_are_rejected_where_names_are_written() {
        use std::ffi::OsStr;
        use std::os::unix::ffi::OsStrExt;

        let directory = create_photo_directory();
        let get_path = |name: &[u8]| directory.path("p").join(OsStr::from_bytes(name));
        fs::write(get_path(b"caf\xe9.txt"), "A sidecar").unwrap();
        directory.run("index p -o x.vwindex");

        fs::write(get_path(b"caf\xe8.jpg"), read_photo("coffee-1.jpg")).unwrap();
        fs::write(get_path(b"caf\xe9.jpg"), read_photo("coffee-2.jpg")).unwrap();
        for command in ["pairs p", "index p -o y.vwindex", "features p -o x.npz"] {
            for expected in ["not UTF-8", r"p/caf\xE8.jpg", r"p/caf\xE9.jpg"] {
                directory.refuses(command, 3, expected);
            }
        }
        let run_on_photo =
            |command| directory.command(command).arg(get_path(b"caf\xe9.jpg")).output().unwrap();
        assert_eq!(run_on_photo("index -o y.vwindex").status.code(), Some(3));
        Done::of(run_on_photo("search x.vwindex"));
        directory.run("build p --words 20 -o w.visword");
        directory.run("evaluate w.visword p");
    }
}
