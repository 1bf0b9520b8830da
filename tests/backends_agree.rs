//! Under one seed, every backend gives the same bytes and the same errors, at every batch size.

mod common;
mod scenarios;

use common::{BACKENDS, CHUNK_ITEMS, on_gpu, real_gpu};
use proptest::prelude::*;
use scenarios::{Fleet, Scenario, assert_engines_agree, sm2, sm4, sm9};
use smaccel::Engine;

/// Around the lanes, a warp, a CPU task, a block and a chunk.
fn assert_agreement_at_boundaries(scenario: Scenario, seed: [u8; 32]) {
    let engines: Vec<&Engine> = BACKENDS.iter().map(|backend| &backend.engine).collect();
    let sizes = [1, 8, 32, 64, 128, CHUNK_ITEMS].into_iter().flat_map(|size| [size - 1, size, size + 1]);
    for count in sizes.collect::<std::collections::BTreeSet<_>>() {
        let seed = seed.map(|byte| byte ^ count as u8);
        assert_engines_agree(&Fleet::new(count, seed[0] % 2 == 0, seed), scenario, &engines);
    }
}

proptest! {
    // A failure reports its seed, and there is nothing smaller to shrink it to.
    #![proptest_config(ProptestConfig { cases: 1, max_shrink_iters: 0, failure_persistence: None, ..Default::default() })]

    #[test]
    fn on_sm2_signatures(seed: [u8; 32]) {
        assert_agreement_at_boundaries(sm2::signatures, seed);
    }

    #[test]
    fn on_sm2_encryption(seed: [u8; 32]) {
        assert_agreement_at_boundaries(sm2::encryption, seed);
    }

    #[test]
    fn on_sm2_key_exchange(seed: [u8; 32]) {
        assert_agreement_at_boundaries(sm2::key_exchange, seed);
    }

    #[test]
    fn on_sm2_points_that_a_peer_chose(seed: [u8; 32]) {
        assert_agreement_at_boundaries(sm2::chosen_points, seed);
    }

    #[test]
    fn on_sm2_encoded_items(seed: [u8; 32]) {
        assert_agreement_at_boundaries(sm2::encoded_items, seed);
    }

    #[test]
    fn on_sm4_packets(seed: [u8; 32]) {
        assert_agreement_at_boundaries(sm4::packets, seed);
        assert_agreement_at_boundaries(sm4::gcm, seed);
    }

    #[test]
    fn on_sm9_signatures(seed: [u8; 32]) {
        assert_agreement_at_boundaries(sm9::signatures, seed);
    }

    #[test]
    fn on_sm9_encryption(seed: [u8; 32]) {
        assert_agreement_at_boundaries(sm9::encryption, seed);
    }

    #[test]
    fn on_sm9_key_exchange(seed: [u8; 32]) {
        assert_agreement_at_boundaries(sm9::key_exchange, seed);
    }

    #[test]
    fn on_sm9_encoded_items(seed: [u8; 32]) {
        assert_agreement_at_boundaries(sm9::encoded_items, seed);
    }

    #[test]
    fn on_sm9_groups(seed: [u8; 32]) {
        assert_agreement_at_boundaries(sm9::groups, seed);
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn across_a_gpus_full_sized_chunks(seed: [u8; 32]) {
        let Some(gpu) = real_gpu(on_gpu()) else { return Ok(()) };
        let cpu = Engine::builder().cpu_only().build().unwrap();
        // More chunks than are ever in flight, on any card of up to 140 multiprocessors.
        for (count, shares_a_key) in [(290_001, false), (72_001, true)] {
            let fleet = Fleet::new(count, shares_a_key, seed);
            let agree = |scenario| assert_engines_agree(&fleet, scenario, &[&cpu, &gpu]);
            // A scenario makes its inputs and encodes its results on one thread, which takes minutes.
            std::thread::scope(|scope| {
                for scenario in scenarios::all() {
                    scope.spawn(move || agree(scenario));
                }
            });
        }
    }
}
