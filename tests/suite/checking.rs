//! Verdicts: those of the built-in models, of broken copies, and of random models.

use lagflow::{BUILT_IN_MODELS, BuiltInModel, Study, Verdict};
use rand::{RngExt, SeedableRng};

use crate::support::{Outcome, assert_near, built_in, measures, study};

fn verdicts(study: Study) -> Outcome<String> {
    let findings = study.samples(8)?.check()?.findings;
    Ok(findings.iter().map(|finding| finding.verdict.name()).collect::<Vec<_>>().join(" "))
}

#[test]
fn each_built_in_model_has_the_verdicts_expected_of_it() -> Outcome {
    for model in BUILT_IN_MODELS {
        let expected = match model.name {
            "queue" => "violated violated",
            "queue-reserved" => "proved proved held",
            "oscillator" => "held",
            "load-flow" | "supermarket" => "proved held",
            "consensus" | "tcp-red" => "proved violated",
            "delayed-balancing" => "violated",
            "queues-with-choice" => "held violated",
            "work-stealing" => "held held",
            _ => "proved",
        };
        assert_eq!(verdicts(built_in(model.name, "")?)?, expected, "{}", model.name);
    }
    Ok(())
}

#[test]
fn the_queue_goes_negative_at_the_known_delays() -> Outcome {
    for (settings, expected) in [("m=2", 2.112), ("m=5", 1.963)] {
        let checked = built_in("queue", settings)?.check()?;
        let found = checked.findings[0].thresholds.iter().find(|it| it.parameter == "τ").unwrap();
        assert!(found.above && (found.value - expected).abs() < 1e-3, "{}", found.value);
        let example = checked.findings[0].counterexample.as_ref().unwrap();
        let shown = built_in("queue", &format!("{settings} {}", example.settings.join(" ")))?;
        assert_near("the lowest y", measures(&shown, ["min(y)"])?[0], example.value, 1e-5);
    }
    Ok(())
}

#[test]
fn broken_copies_of_the_built_in_models_are_caught() -> Outcome {
    for (name, sound, broken, property) in [
        ("queue-reserved", "@ λ*y after", "@ λ*y(t-τ) after", 0),
        ("queue-reserved", "q[s-1] + y @", "q[s-1] @", 1),
        ("supermarket", "N*(share[i] - share[i+1])", "N*(share[i-1] - share[i+1])", 0),
        ("work-stealing", "N*exactly[1]*exactly[i]", "N*exactly[1]", 0),
        ("tcp-red", "W' = 1/R", "W' = -1/R", 0),
        ("stale-information", "- if(j > 0, P[i, j], 0)", "- P[i, j]", 0),
        ("oscillator", "2*γ*v", "0*γ*v", 0),
    ] {
        let text = BuiltInModel::named(name)?.text;
        assert!(text.contains(sound), "{name} has no `{sound}`");
        let checks = text.lines().filter(|line| line.starts_with("check"));
        let model = text.replace(sound, broken).replace("\ncheck", "\n#");
        let model = format!("{model}\n{}", checks.clone().nth(property).unwrap());
        assert_eq!(verdicts(study(&model)?.until(30.0)?)?, "violated", "{name}: {broken}");
    }
    Ok(())
}

#[test]
fn convergence_tells_the_courses_apart() -> Outcome {
    for (equations, expected) in [
        ("x' = 0.05*(2 - x); y' = -y", "held"),
        ("x' = y; y' = -x", "violated"),
        ("x' = x^2; y' = 0", "violated"),
        ("x' = 1; y' = 0", "violated"),
        ("x' = 1e-6*(1e6 - x); y' = 0", "undecided"),
        ("x' = y; y' = -x - 3e-5*y", "undecided"),
        ("x' = -x; y' = 0; every 15: x = 1", "violated"),
        ("x' = 1.7*x*(1.000001 - x(t-1)); y' = 0", "violated"),
        ("x' = 0; y' = 0; state q = 0 within 0..10; q' = 0.001", "undecided"),
    ] {
        let model = format!("state x = 1; state y = 1; {equations}; time 0..10; check converges");
        assert_eq!(verdicts(study(&model)?)?, expected, "{equations}");
    }
    Ok(())
}

#[test]
fn no_simulation_contradicts_a_proof() -> Outcome {
    const FLOWS: [&str; 9] =
        ["a", "b", "a*b", "a(t-1)", "a*b(t-0.5)", "1", "b/(1 + a^2)", "a*sin(b)", "max(a - 1, 0)"];
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
    let mut flow = || FLOWS[random.random_range(0..FLOWS.len())];
    let mut proofs = [0, 0];
    for round in 0..120 {
        let (out, back) = (flow(), flow());
        let arrives = if round % 2 == 0 { out } else { flow() };
        let model = study(&format!(
            "param k = 1 in 0..3; state a = 2; state b = 1; time 0..3
             a' = {back} - k*{out}; b' = k*{arrives} - {back}
             check nonnegative a, b; check conserved a + b"
        ))?;
        let findings = model.clone().samples(1)?.check()?.findings;
        for (claim, _) in findings.iter().enumerate().filter(|it| it.1.verdict == Verdict::Proved) {
            proofs[claim] += 1;
            let breach = ["-min(min(a, b))", "max(abs(a + b - 3))/(1 + max(abs(a)))"][claim];
            let sweep = model.clone().vary("k=0:3:7")?.measure(&format!("breach={breach}"))?;
            let breaches = sweep.solve()?.table.numbers("breach").unwrap();
            assert!(!breaches.iter().any(|&breach| breach > 1e-6), "{out}, {arrives}, {back}");
        }
    }
    assert!(proofs.iter().all(|&count| count >= 5), "{proofs:?}");
    Ok(())
}

#[test]
fn what_cannot_be_vouched_for_is_not_held() -> Outcome {
    let blow_up = study("state x = 1; x' = x^2; time 0..2; check always x < 1e20")?;
    assert_eq!(verdicts(blow_up)?, "undecided");
    for (rest, words) in [
        ("param a = -1 in 0..2; check nonnegative x", "outside its range"),
        ("param a = 1; check always x != 3.3", "in an instant"),
    ] {
        let refusal = study(&format!("state x = 0; x' = a; time 0..9; {rest}"))?.check();
        assert!(refusal.is_err_and(|error| error.to_string().contains(words)), "{rest}");
    }
    Ok(())
}

#[test]
fn a_counterexample_that_diverges_is_drawn_as_far_as_it_gets() -> Outcome {
    let folder = tempfile::tempdir()?;
    let model = "param a = 0 in 0..1; state x = 1; x' = a*x^2; time 0..9; check converges";
    std::fs::write(folder.path().join("m.lag"), model)?;
    let done = crate::support::lagflow(folder.path(), ["check", "m.lag", "--plot", "m.svg"]);
    assert_eq!(done.status, Some(1), "{done:?}");
    assert!(std::fs::read_to_string(folder.path().join("m.svg"))?.contains("<path"));
    Ok(())
}

#[test]
fn an_early_breach_is_not_dwarfed_by_what_comes_later() -> Outcome {
    let model = "state x = 1; x' = t - 2 + max(x, 0)/2; let y = exp(t) - 2; time 0..60
        check nonnegative y; check always y > -0.5; check nonnegative x; check always y > -1.5";
    assert_eq!(verdicts(study(model)?)?, "violated violated violated held");
    Ok(())
}

#[test]
fn the_rounding_of_terms_that_cancel_is_no_breach() -> Outcome {
    let model = "state x = 0.3; state y = 0.7; x' = -x; y' = x; time 0..50
        check nonnegative 1 - x - y; check always x - 0.3*exp(-t) >= 0; check nonnegative 0.999999 - x - y";
    assert_eq!(verdicts(study(model)?)?, "held held violated");
    Ok(())
}
