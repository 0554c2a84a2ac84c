//! Stable sorting in little code. The standard sorts add kilobytes to the download for each type and key.

use std::cmp::Ordering;

/// Up to this length, moving each item back to its place is quickest.
const SHORT: usize = 12;

/// Sorts a slice, and keeps the order of equal items.
pub(crate) trait Order<T> {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }

    /// The greatest first, by weights that are not negative. Quicker than the others, since it sorts plain numbers.
    fn order_by_falling(&mut self, weight: impl Fn(&T) -> f32)
    where
        T: Copy;

    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_by(T::cmp);
    }
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        if self.len() > 1 {
            sort(self, &compare);
        }
    }

    fn order_by_falling(&mut self, weight: impl Fn(&T) -> f32)
    where
        T: Copy,
    {
        let keys = (0..).zip(&*self).map(|(nth, item)| u64::from(!weight(item).to_bits()) << 32 | nth).collect();
        let before = self.to_vec();
        self.iter_mut().zip(sorted_numbers(keys)).for_each(|(item, key)| *item = before[key as u32 as usize]);
    }
}

#[expect(clippy::disallowed_methods)]
fn sorted_numbers(mut numbers: Vec<u64>) -> Vec<u64> {
    numbers.sort_unstable();
    numbers
}

fn sort<T>(items: &mut [T], compare: &dyn Fn(&T, &T) -> Ordering) {
    if items.len() <= SHORT {
        for mut place in 1..items.len() {
            while place > 0 && compare(&items[place], &items[place - 1]).is_lt() {
                items.swap(place, place - 1);
                place -= 1;
            }
        }
        return;
    }
    let mut sources = sorted_positions(items.len(), &|a, b| compare(&items[a], &items[b]));
    for start in 0..items.len() {
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut sources[place], place as u32) as usize;
            if source == start || source == place {
                break;
            }
            items.swap(place, source);
            place = source;
        }
    }
}

#[expect(clippy::disallowed_methods)]
fn sorted_positions(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<u32> {
    let mut positions: Vec<u32> = (0..count as u32).collect();
    positions.sort_by(|&a, &b| compare(a as usize, b as usize));
    positions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_ascend_and_equal_ones_keep_their_order() {
        for length in 0..200u32 {
            let mut items: Vec<(u32, u32)> = (0..length).map(|nth| ((nth * nth + length) * 7919 % 23, nth)).collect();
            let expected: std::collections::BTreeSet<_> = items.iter().copied().collect();
            let mut by_weight = items.clone();
            by_weight.order_by_falling(|item| (22 - item.0) as f32 / 4.0);
            items.order_by_key(|item| item.0);
            assert_eq!(by_weight, items);
            assert!(items.iter().eq(&expected), "{items:?}");
        }
    }
}
