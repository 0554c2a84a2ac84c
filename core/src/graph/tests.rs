use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn graph(count: usize, edges: &[(usize, usize)], without: Option<usize>) -> Cfg {
    Cfg::new(count, Block::new(0), |from, out| {
        let kept = edges.iter().filter(|edge| edge.0 == from.index() && Some(edge.0) != without);
        out.extend(kept.map(|edge| Block::new(edge.1)));
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn analyses_agree_with_their_definitions(edges in prop::collection::vec((0..9usize, 1..9usize), 0..22)) {
        let cfg = graph(9, &edges, None);
        let dominators = Dominators::new(&cfg);
        for &above in cfg.reverse_postorder() {
            let cut = graph(9, &edges, Some(above.index()));
            for &below in cfg.reverse_postorder() {
                prop_assert_eq!(dominators.dominates(above, below), above == below || !cut.is_reachable(below));
            }
        }
        let loops = Loops::new(&cfg, &dominators);
        for this in loops.inner_first() {
            prop_assert_eq!(loops.blocks(this)[0], loops.header(this));
            for &block in loops.blocks(this) {
                prop_assert!(dominators.dominates(loops.header(this), block));
                prop_assert!(cfg.successors(block).iter().any(|&to| loops.contains(this, to)));
            }
        }
    }
}

#[test]
fn nested_loops_multiply_frequencies() {
    let cfg = graph(5, &[(0, 1), (1, 2), (2, 2), (2, 3), (3, 1), (3, 4)], None);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let frequencies = Frequencies::new(&cfg, &loops, &[None; 6]);
    let rounded: Vec<_> = (0..5).map(|block| frequencies.of(Block::new(block)).round()).collect();
    assert_eq!(rounded, [1.0, 16.0, 256.0, 16.0, 1.0]);
    assert_eq!(loops.depth(Block::new(2)), 2);
}
