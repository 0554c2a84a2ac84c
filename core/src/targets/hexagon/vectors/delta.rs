//! Routes any choice of a vector's bytes through HVX's delta networks.
//!
//! A network has a stage for each bit of an index. In the stage for bit `b`, byte `k` takes byte `k ^ b` if its control
//! byte has that bit, and else stays. `vdelta` starts with the highest bit, and `vrdelta` with the lowest. One network
//! does the regular patterns. The two in a row are a Beneš network, which does every permutation.

/// For each byte of the result, the byte of the input that it is. None is any value.
type Bytes = [Option<u32>];

pub(super) struct Network {
    /// It is `vrdelta`.
    pub is_reversed: bool,
    pub control: Vec<u8>,
}

/// At most four networks, in the order in which they run.
pub(super) fn route(bytes: &Bytes) -> Vec<Network> {
    if let Some(network) = single(bytes, false).or_else(|| single(bytes, true)) {
        return vec![network];
    } else if let Some(networks) = benes(bytes) {
        return networks.into();
    }
    // Repeated bytes are in the way. One network can move the wanted bytes together, and another repeat each in place.
    let mut sorted: Vec<u32> = bytes.iter().flatten().copied().collect();
    sorted.sort_unstable();
    let mut distinct = sorted.clone();
    distinct.dedup();
    let padded = |bytes: Vec<u32>, length| (0..length).map(|at| bytes.get(at).copied()).collect::<Vec<_>>();
    let repeated = sorted.iter().map(|byte| distinct.partition_point(|other| other < byte) as u32).collect();
    let mut taken = vec![0; bytes.len()];
    let mut next_copy = |byte: u32| {
        taken[byte as usize] += 1;
        sorted.partition_point(|&other| other < byte) as u32 + taken[byte as usize] - 1
    };
    let permutation: Vec<_> = bytes.iter().map(|byte| byte.map(&mut next_copy)).collect();
    let steps = [single(&padded(distinct, bytes.len()), true), single(&padded(repeated, bytes.len()), false)];
    let networks = steps.map(|step| step.expect("one network keeps bytes in order"));
    networks.into_iter().chain(benes(&permutation).expect("it is a permutation")).collect()
}

/// Each byte has only one way through one network. None if two of them cross.
fn single(bytes: &Bytes, is_reversed: bool) -> Option<Network> {
    let (mut control, mut decided) = (vec![0u8; bytes.len()], vec![0u8; bytes.len()]);
    let stages = bytes.len().ilog2();
    for (source, mut at) in bytes.iter().zip(0usize..).filter_map(|(byte, at)| Some(((*byte)? as usize, at))) {
        // From the last stage back to the first.
        for stage in 0..stages {
            let bit: u8 = 1 << if is_reversed { stages - 1 - stage } else { stage };
            let crosses = (source ^ at) as u8 & bit;
            if decided[at] & bit != 0 && control[at] & bit != crosses {
                return None;
            }
            control[at] |= crosses;
            decided[at] |= bit;
            at ^= usize::from(crosses);
        }
    }
    Some(Network { is_reversed, control })
}

/// The outermost two stages send each byte through the even or the odd places, which are two networks of half the
/// size. None only if some byte is repeated.
fn benes(bytes: &Bytes) -> Option<[Network; 2]> {
    let mut networks = [true, false].map(|is_reversed| Network { is_reversed, control: vec![0; bytes.len()] });
    let mut wanted: Vec<Option<usize>> = bytes.iter().map(|byte| byte.map(|byte| byte as usize)).collect();
    for bit in (0..bytes.len().ilog2()).map(|stage| 1 << stage) {
        let sides = choose_sides(&wanted, bit)?;
        let mut inner = vec![None; bytes.len()];
        for (source, at) in wanted.iter().zip(0..).filter_map(|(source, at)| Some(((*source)?, at))) {
            let through = |place: usize| if sides[source] == Some(true) { place | bit } else { place & !bit };
            networks[0].control[through(source)] |= (source ^ through(source)) as u8;
            networks[1].control[at] |= (at ^ through(at)) as u8;
            inner[through(at)] = Some(through(source));
        }
        wanted = inner;
    }
    Some(networks)
}

/// A side for each wanted byte, such that two that start or end at places that differ only in `bit` have different ones.
fn choose_sides(wanted: &[Option<usize>], bit: usize) -> Option<Vec<Option<bool>>> {
    let mut rivals = vec![Vec::new(); wanted.len()];
    let mut is_wanted = vec![false; wanted.len()];
    for (at, source) in wanted.iter().enumerate() {
        let Some(source) = *source else { continue };
        is_wanted[source] = true;
        rivals[source].extend(wanted[at ^ bit].filter(|&other| other != source));
    }
    let mut sides = vec![None; wanted.len()];
    for first in (0..wanted.len()).filter(|&source| is_wanted[source]) {
        let mut work = if sides[first].is_none() { vec![(first, first & bit != 0)] } else { Vec::new() };
        while let Some((source, side)) = work.pop() {
            match sides[source].replace(side) {
                Some(earlier) if earlier != side => return None,
                Some(_) => {}
                None => {
                    let neighbour = Some(source ^ bit).filter(|&other| is_wanted[other]);
                    work.extend(rivals[source].iter().copied().chain(neighbour).map(|rival| (rival, !side)));
                }
            }
        }
    }
    Some(sides)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::Rng;
    use proptest::test_runner::{RngAlgorithm, TestRng};

    use super::*;

    fn run(networks: &[Network], length: usize) -> Vec<u32> {
        let mut bytes: Vec<u32> = (0..length as u32).collect();
        for network in networks {
            for stage in 0..length.ilog2() {
                let bit = if network.is_reversed { 1 << stage } else { length >> (stage + 1) };
                bytes = (0..length).map(|at| bytes[at ^ (usize::from(network.control[at]) & bit)]).collect();
            }
        }
        bytes
    }

    #[test]
    fn every_choice_of_bytes_is_routed() {
        let mut random = TestRng::deterministic_rng(RngAlgorithm::XorShift);
        for round in 0..600 {
            let length = if round % 2 == 0 { 64 } else { 128 };
            let mut bytes: Vec<Option<u32>> = (0..length).map(Some).collect();
            for at in 1..bytes.len() {
                bytes.swap(at, random.next_u32() as usize % (at + 1));
            }
            let changes = [0, 3, length][round % 3];
            for _ in 0..changes {
                let [at, source, draw] = [(); 3].map(|()| random.next_u32() % length);
                bytes[at as usize] = (draw >= length / 4).then_some(source);
            }
            let networks = route(&bytes);
            assert!(networks.len() <= if changes == 0 { 2 } else { 4 });
            let routed = run(&networks, length as usize);
            assert!(
                bytes.iter().zip(routed).all(|(wanted, got)| wanted.is_none_or(|wanted| wanted == got)),
                "{bytes:?}"
            );
        }
    }

    #[test]
    fn reversing_and_broadcasting_take_one_network() {
        assert_eq!(route(&(0..128).rev().map(Some).collect::<Vec<_>>()).len(), 1);
        assert_eq!(route(&[Some(77); 128]).len(), 1);
    }
}
