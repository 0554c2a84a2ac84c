//! Sorting that takes little code in a WebAssembly module.
//!
//! The standard library compiles a whole sort for each type and each comparison, which is 1.5 kB of download apiece.
//! In WebAssembly these methods all sort a list of positions instead, so they share one. Elsewhere each is the standard
//! method of the same name without `shared`.

use std::cmp::Ordering;

const SHARES_CODE: bool = cfg!(target_family = "wasm");

pub(crate) trait SharedSort<T> {
    fn shared_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn shared_sort_by_cached_key<K: Ord>(&mut self, key: impl Fn(&T) -> K);

    /// Items that compare as equal must be alike, or the result would depend on the platform.
    fn shared_sort_unstable(&mut self)
    where
        T: Ord;

    fn shared_sort_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.shared_sort_by(|first, second| key(first).cmp(&key(second)));
    }
}

impl<T> SharedSort<T> for [T] {
    fn shared_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        if !SHARES_CODE {
            return self.sort_by(compare);
        }
        let order = order(self.len(), &|first, second| compare(&self[first], &self[second]));
        arrange(order, &mut |first, second| self.swap(first, second));
    }

    fn shared_sort_by_cached_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        if !SHARES_CODE {
            return self.sort_by_cached_key(key);
        }
        let keys: Vec<K> = self.iter().map(key).collect();
        let order = order(self.len(), &|first, second| keys[first].cmp(&keys[second]));
        arrange(order, &mut |first, second| self.swap(first, second));
    }

    fn shared_sort_unstable(&mut self)
    where
        T: Ord,
    {
        if SHARES_CODE { self.shared_sort_by(T::cmp) } else { self.sort_unstable() }
    }
}

/// The positions of `count` items in sorted order, or nothing if they are in order already. Equal items keep theirs.
fn order(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    if (1..count).all(|position| compare(position - 1, position).is_le()) {
        return Vec::new();
    }
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&first, &second| compare(first, second));
    order
}

/// Brings the item at `order[position]` to each position, one cycle of the permutation after another.
fn arrange(mut order: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..order.len() {
        let mut position = start;
        loop {
            let from = std::mem::replace(&mut order[position], position);
            if from == start {
                break;
            }
            swap(position, from);
            position = from;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorting_positions_is_a_stable_sort() {
        // Every list of up to six items with three different keys.
        for length in 0..=6 {
            for number in 0..3u32.pow(length) {
                let mut items: Vec<(u32, u32)> = (0..length).map(|nth| (number / 3u32.pow(nth) % 3, nth)).collect();
                let mut expected = items.clone();
                expected.sort_by_key(|item| item.0);
                let order = order(items.len(), &|first, second| items[first].0.cmp(&items[second].0));
                arrange(order, &mut |first, second| items.swap(first, second));
                assert_eq!(items, expected);
            }
        }
    }
}
