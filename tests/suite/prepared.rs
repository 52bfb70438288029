//! Arrays of values, and studies that are compiled once for many numbers.

use std::fs;

use lagflow::{Columns, Mode, Study};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{Outcome, assert_near, built_in, study};

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn open_numbers_give_the_bits_of_settings(
        points in prop::collection::vec((prop_oneof![Just(0.0), 0.0..3.0], 2..6_u8), 1..5),
        rates in prop::array::uniform4(0.0..0.01),
    ) {
        let queue = built_in("queue", "tau=7")?.every(5.0)?;
        let prepared = queue.prepare(&["τ", "m"])?;
        for (delay, size) in points {
            let set = queue.clone().set(&format!("tau={delay}"))?.set(&format!("m={size}"))?;
            prop_assert_eq!(prepared.solve(&[delay, size.into()])?.table, set.solve()?.table);
        }

        let queue = queue.set("tau=1")?;
        let mut one_by_one = queue.clone();
        for (rate, member) in rates.iter().zip(1..) {
            one_by_one = one_by_one.set(&format!("c[{member}]={rate}"))?;
        }
        let expected = one_by_one.solve()?.table;
        let open = queue.prepare(&["lambda"])?.with_members("c", 4)?;
        open.solve(&[0.001; 5])?;
        prop_assert_eq!(&open.solve(&[&[0.2], &rates[..]].concat())?.table, &expected);
        prop_assert_eq!(queue.set_members("c", &rates)?.solve()?.table, expected);
    }
}

#[test]
fn an_array_follows_the_indices_of_a_family_in_parts() -> Outcome {
    let model = "param k[3] = 0; param k[i in 1..2] = 0
        state x[i in 1..3] = 1; x[i in 1..3]' = -k[i]*x[i]; time 0..1";
    let (decay, rates) = (study(model)?.at("1")?, [0.5, 1.0, 2.0]);
    let open = decay.prepare(&[""; 0])?.with_members("k", 3)?.solve(&rates)?;
    for table in [open.table, decay.set_members("k", &rates)?.solve()?.table] {
        for (cell, rate) in table.rows().next().unwrap()[1..].iter().zip(rates) {
            assert_near("x", cell.number().unwrap(), (-rate).exp(), 1e-7);
        }
    }
    Ok(())
}

#[test]
fn a_prepared_ensemble_draws_the_same_numbers() -> Outcome {
    let ensemble = Study::load("queue-reserved")?.mode(Mode::Exact).runs(40)?.every(10.0)?;
    let prepared = ensemble.prepare(&["tau"])?.solve(&[2.5])?;
    assert_eq!(prepared.table, ensemble.set("tau=2.5")?.solve()?.table);
    Ok(())
}

#[test]
fn a_data_file_that_changes_is_read_again() -> Outcome {
    let folder = tempfile::tempdir()?;
    let model = "param k = 1; input a = table(\"a.csv\", \"a\"); state x = 0; x' = k*a; time 0..1";
    fs::write(folder.path().join("m.lag"), model)?;
    let total = Study::load(folder.path().join("m.lag"))?.measure("x=final(x)")?.prepare(&["k"])?;
    for level in [1, 2, 3] {
        fs::write(folder.path().join("a.csv"), format!("t,a\n0,{level}\n1,{level}\n"))?;
        let got = total.solve(&[2.0])?.table.numbers("x").unwrap()[0];
        assert_near("the total", got, f64::from(2 * level), 1e-9);
    }
    Ok(())
}

#[test]
fn a_list_of_values_is_swept_to_the_last_bit() -> Outcome {
    let values = [0.1 + 0.2, 1e-300, -2.5e17, f64::MAX];
    let sweep = study("param k = 1; state x = 1; x' = 0; time 0..1")?.vary_over("k", &values)?;
    assert_eq!(sweep.solve()?.table.numbers("k").unwrap(), values);
    Ok(())
}

#[test]
fn numbers_that_do_not_fit_are_refused() -> Outcome {
    let (queue, flow) = (Study::load("queue")?, Study::load("load-flow")?);
    let members = |name, count| queue.clone().set_members(name, &vec![0.1; count])?.plan();
    for (refused, words) in [
        (members("c", 3).err(), "`c` takes 4 numbers, and was given 3"),
        (members("c", 0).err(), "was given 0"),
        (members("tau", 2).err(), "`τ` takes one number"),
        (members("c[1]", 2).err(), "one member"),
        (flow.prepare(&["G"]).err(), "takes no numbers"),
        (queue.prepare(&["tau", "τ"]).err(), "twice"),
        (queue.prepare(&["tau"])?.plan(&[]).err(), "expected 1 numbers, found 0"),
        (queue.prepare(&["tau"])?.plan(&[f64::NAN]).err(), "not a number"),
        (queue.prepare(&["tau"])?.plan(&[-1.0]).err(), "delay"),
        (queue.clone().vary("m=2,3")?.prepare(&["tau"]).err(), "a sweep cannot be prepared"),
    ] {
        let message = refused.expect(words).to_string();
        assert!(message.contains(words), "{message}");
    }
    Ok(())
}

#[test]
fn columns_are_found_by_either_spelling_and_by_family() -> Outcome {
    let table = built_in("queue", "m=2")?.vary("tau=1")?.show("q,q[1] - q[2]")?.solve()?.table;
    assert_eq!(table.find("tau")?, Columns::One(0));
    assert_eq!(table.find("q")?, Columns::Family(vec![2, 3]));
    assert_eq!(table.find("Status").unwrap_err().remedy(), Some("did you mean `status`?"));
    Ok(())
}
