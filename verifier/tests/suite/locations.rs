//! The golden location, and copies of it with one file damaged.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use roundproof_verify::audit::{Report, Request};
use roundproof_verify::findings::{Error, Verdict};
use roundproof_verify::location;
use roundproof_verify::proofs::{Policy, Trust};
use tempfile::TempDir;

use crate::support::{data, text_of};

const GOLDEN: &str = "golden/release-2/volumes";

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|file| file.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn copy() -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for file in files_under(&data(GOLDEN)) {
        let path = copy.path().join(file.strip_prefix(data(GOLDEN)).unwrap());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, fs::read(file).unwrap()).unwrap();
    }
    copy
}

fn under_policy() -> Request {
    let policy = Policy::parse(&text_of("golden/release-2/witnessed/policy")).unwrap();
    Request { trust: Trust::new(Vec::new(), Some(policy)).unwrap(), ..Request::default() }
}

fn audit(path: &Path, request: &Request, cores: usize) -> Report {
    location::audit(path, request, NonZeroUsize::new(cores).unwrap()).unwrap()
}

#[test]
fn the_golden_location_is_verified_alike_on_any_number_of_cores() {
    let [one, eight] = [1, 8].map(|cores| audit(&data(GOLDEN), &under_policy(), cores));
    assert_eq!(one.verdict(), Verdict::Verified);
    let witnessed = one.pits.iter().map(|pit| {
        let covered = pit.covered.as_ref().map(|(size, it)| (*size, it.witnessed_by.len()));
        (&*pit.pit, pit.entries, covered)
    });
    let due = [("main", 263, Some((263, 2))), ("stray:1", 2, None), ("west", 54, Some((54, 2)))];
    assert_eq!(witnessed.collect::<Vec<_>>(), due);
    assert_eq!(serde_json::to_string(&one).unwrap(), serde_json::to_string(&eight).unwrap());
}

#[test]
fn a_damaged_or_lost_file_is_the_one_finding_and_is_named() {
    let copy = copy();
    let volumes = files_under(&copy.path().join("pits"));
    for path in volumes.iter().chain(&files_under(&copy.path().join("watermarks"))) {
        let sound = fs::read(path).unwrap();
        let mut edited = sound.clone();
        edited[sound.len() / 2] ^= 1;
        // Nothing misses a partition's newest watermark.
        let lost = volumes.contains(path).then_some(None);
        for damaged in [Some(&edited)].into_iter().chain(lost) {
            damaged.map_or_else(|| fs::remove_file(path), |bytes| fs::write(path, bytes)).unwrap();
            let report = audit(copy.path(), &Request::default(), 2);
            let findings: Vec<_> = report.findings().collect();
            assert_eq!((report.verdict(), findings.len()), (Verdict::Tampered, 1), "{findings:?}");
            assert!(findings[0].problem.contains(path.to_str().unwrap()), "{findings:?}");
        }
        fs::write(path, sound).unwrap();
    }
}

#[test]
fn a_policy_needs_the_cosigned_notes() {
    let copy = copy();
    let note = |number| copy.path().join(format!("cosigned/main/000000/0000000{number}.note"));
    fs::write(note(2), "no note").unwrap();
    assert_eq!(audit(copy.path(), &under_policy(), 2).verdict(), Verdict::Tampered);
    assert_eq!(audit(copy.path(), &Request::default(), 2).verdict(), Verdict::Verified);
    fs::remove_file(note(2)).unwrap();
    let report = audit(copy.path(), &under_policy(), 2);
    assert_eq!(report.verdict(), Verdict::Verified);
    assert!(report.pits[0].covered.as_ref().unwrap().0 < report.pits[0].entries);
    fs::remove_file(note(1)).unwrap();
    assert_eq!(audit(copy.path(), &under_policy(), 2).verdict(), Verdict::Incomplete);
}

#[test]
fn another_directory_is_bad_input() {
    let outcome = location::audit(&data("golden"), &Request::default(), NonZeroUsize::MIN);
    assert!(matches!(outcome, Err(Error::BadInput(_))));
}
