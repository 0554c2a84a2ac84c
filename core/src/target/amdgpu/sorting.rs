//! One sort for all of the target's passes, since each sort of another type or key adds kilobytes to the download.

/// Keeps the order of items with equal keys.
pub(super) fn sort_by_number<T: Clone>(items: &mut [T], key: impl Fn(&T) -> i64) {
    let order = ascending(items.iter().map(key).zip(0..).collect());
    let sorted: Vec<T> = order.into_iter().map(|(_, index)| items[index].clone()).collect();
    items.clone_from_slice(&sorted);
}

fn ascending(mut keys: Vec<(i64, usize)>) -> Vec<(i64, usize)> {
    keys.sort_unstable();
    keys
}
