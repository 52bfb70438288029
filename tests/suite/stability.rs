//! Roots and critical values, against closed forms.

use std::f64::consts::PI;

use crate::support::{Outcome, assert_near, built_in, study};

fn critical(name: &str, settings: &str, parameter: &str) -> Outcome<f64> {
    Ok(built_in(name, settings)?.critical(parameter)?.loss.ok_or("stability is not lost")?[0])
}

fn queue_critical_delay(lambda: f64) -> f64 {
    let (a, d): (f64, f64) = (lambda + 0.2, 0.3);
    let gap = a * a - d * d;
    let omega = ((gap + gap.hypot(2.0 * lambda * d)) / 2.0).sqrt();
    ((a * omega / (lambda * d)).atan() + (d / omega).atan()) / omega
}

#[test]
fn the_built_in_models_have_their_critical_values() -> Outcome {
    for settings in ["m=2", "m=5"] {
        assert_near(settings, critical("queue", settings, "tau")?, queue_critical_delay(0.2), 1e-9);
    }
    assert_near("the queue", queue_critical_delay(0.2), 5.830512316, 1e-9);
    assert_near("choice", critical("queues-with-choice", "", "Delta")?, 0.361739, 1e-6);
    assert_near("balancing", critical("delayed-balancing", "n=3 tau=1", "K")?, 4.534498, 1e-6);
    // The largest eigenvalues of these Laplacians are 4 and 5.
    assert_near("ring", critical("consensus", "G=ring(6)", "tau=0:1")?, PI / 8.0, 1e-9);
    assert_near("star", critical("consensus", "G=star(5)", "tau=0:1")?, PI / 10.0, 1e-9);
    Ok(())
}

#[test]
fn a_chart_of_the_queue_changes_sign_at_the_closed_form() -> Outcome {
    let study = built_in("queue", "")?.vary("tau=0.5:8:12")?.vary("lambda=0.1:0.9:5")?;
    let table = study.stability_chart()?.solve()?.table;
    let [tau, lambda, growth] = ["τ", "λ", "growth"].map(|name| table.numbers(name).unwrap());
    for row in 0..60 {
        assert_eq!(growth[row] > 0.0, tau[row] > queue_critical_delay(lambda[row]), "row {row}");
    }
    Ok(())
}

#[test]
fn two_full_nodes_have_the_root_of_lamberts_function() -> Outcome {
    let stability = study(
        "state a = 2; state b = 1; time 0..1
         a' = 1 - 5.05*a + 5*b(t-1); b' = 1 - 5.05*b + 5*a(t-1)",
    )?
    .stability()?;
    assert_near("the real part", stability.roots[1].re, -0.1137173616, 1e-10);
    assert_near("the imaginary part", stability.roots[1].im, 2.6490566192, 1e-10);
    Ok(())
}

#[test]
fn a_conserved_total_keeps_its_starting_value() -> Outcome {
    let stability =
        study("state a = 9; state b = 0; a -> b @ 2*a; b -> a @ b; time 0..1")?.stability()?;
    assert_eq!((stability.conserved, stability.roots.len()), (1, 1));
    assert_near("a", stability.equilibrium[0].1, 3.0, 1e-12);
    assert_near("the root", stability.roots[0].re, -3.0, 1e-12);
    Ok(())
}

#[test]
fn no_steady_state_and_a_kink_are_told() -> Outcome {
    let changing = "a delay keeps changing";
    for (equation, words) in [
        ("1", "no steady state"),
        ("-max(x, 2*x)", "smooth"),
        ("x(0) - 2*x", changing),
        ("x(0) + 1 - x", changing),
        ("x(t/2) - 2*x", changing),
        ("-x(t - 1 - sin(t)/2)", changing),
        ("-x(t - 1 + sin(t)/2)", changing),
        ("-x(t - 1 + sin(t)/2) - x(t - 9)/99", changing),
    ] {
        let model = study(&format!("state x = 1; x' = {equation}; time 0..50"))?;
        let message = model.stability().expect_err(words).to_string();
        assert!(message.contains(words), "{message}");
    }
    Ok(())
}

#[test]
fn a_root_far_faster_than_the_delay_is_found() -> Outcome {
    let resonant = "state x = 1; state v = 0; x' = v; v' = -10000*x - 0.1*v + 100*x(t-10)";
    let root = study(&format!("{resonant}; time 0..300"))?.stability()?.roots[0];
    let z = nalgebra::Complex::new(root.re, root.im);
    assert!(
        z.re > 0.085 && (z * z + 0.1 * z + 1e4 - 100.0 * (-10.0 * z).exp()).norm() < 1e-6,
        "{z}"
    );
    let neutral = study("state x = 1; x' = -1000*x - 1.05*x'(t-1); time 0..10")?.stability()?;
    assert_near("the limit of the chain", neutral.growth(), 1.05f64.ln(), 1e-4);
    Ok(())
}

#[test]
fn a_root_at_zero_is_marginal_from_either_side() -> Outcome {
    for model in ["state x = -1; x' = x^2", "state x = 1; x' = x^2", "state x = 1; x' = x^3"] {
        let stability = study(&format!("{model}; time 0..0.2"))?.stability()?;
        assert!(stability.marginal && !stability.stable, "{model}");
    }
    Ok(())
}

#[test]
fn a_steady_state_is_found_though_the_run_is_wild() -> Outcome {
    let model = "param k = 1.32; state q[i in 1..4] = if(i == 1, 10, 0); time 0..60
        let sent[i in 1..4] = k*max(q[i](t-2) - 0.5, 0)
        q[i in 1..4]' = 0.8 - q[i]/(1 + q[i]) + (sum(j in 1..4, sent[j]) - 4*sent[i])/3";
    let stability = study(model)?.stability()?;
    assert!(!stability.stable);
    stability.equilibrium.iter().for_each(|(name, value)| assert_near(name, *value, 4.0, 1e-9));
    Ok(())
}
