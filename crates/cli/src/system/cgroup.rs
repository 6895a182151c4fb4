//! The memory limit that Docker, systemd or Slurm has put on this process, through Linux's cgroups.
//!
//! Cgroups are folders in a tree, and the limit of each holds for all that are inside it.

use std::fs;
use std::path::Path;

/// The least limit in bytes on this process's cgroup and those above it.
pub fn container_limit() -> Option<u64> {
    let memberships = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    least_limit(Path::new("/sys/fs/cgroup"), &memberships)
}

/// `memberships` has lines such as `0::/a/b` in version 2, and `4:memory:/a/b` in version 1.
fn least_limit(root: &Path, memberships: &str) -> Option<u64> {
    let in_tree = |(controller, file): (&str, &str)| {
        let own = memberships.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
            controllers
                .split(',')
                .any(|name| name == controller)
                .then_some(path)
        });
        // A container may see only its own branch of the tree, without the first steps of the path.
        let (top, mut steps) = (root.join(controller), Path::new(own.unwrap_or("/")).iter());
        while steps.next().is_some() && !top.join(&steps).is_dir() {}
        let limit = |group: &Path| {
            let text = fs::read_to_string(top.join(group).join(file)).ok()?;
            text.trim().parse().ok()
        };
        steps.as_path().ancestors().filter_map(limit).min()
    };
    let versions = [("", "memory.max"), ("memory", "memory.limit_in_bytes")];
    versions.into_iter().filter_map(in_tree).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_limit_on_the_way_to_the_root_holds() {
        let root = tempfile::tempdir().unwrap();
        let limit = |memberships| least_limit(root.path(), memberships);
        assert_eq!(limit("0::/\n"), None);
        for (file, text) in [
            ("memory.max", "9000\n"),
            ("jobs/memory.max", "max\n"),
            ("jobs/7/memory.max", "3000\n"),
            ("jobs/7/step:0/memory.max", "5000\n"),
            ("jobs/8/memory.max", "1000\n"),
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/old/job/memory.limit_in_bytes", "2000\n"),
        ] {
            let file = root.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        assert_eq!(limit("0::/jobs/7/step:0\n"), Some(3000));
        assert_eq!(limit("0::/jobs\n"), Some(9000));
        assert_eq!(limit("0::/docker/abc/jobs/8\n"), Some(1000));
        assert_eq!(limit("0::/docker/abc\n"), Some(9000));
        assert_eq!(
            limit("5:cpu:/jobs/8\n4:blkio,memory:/old/job\n0::/\n"),
            Some(2000)
        );
        assert_eq!(limit(""), Some(9000));
    }
}
