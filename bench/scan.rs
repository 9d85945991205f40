//! The scan for the nearest vectors, beside an exact one in 32-bit floats.

use std::path::Path;

use keepsake_engine::internal::{Encoder, Quantised, Vectors};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::Result;
use crate::data::{self, Set};
use crate::timing::Times;

const REAL_ROWS: usize = 25_000;

fn normalised(mut vector: Vec<f32>) -> Vec<f32> {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
    for value in &mut vector {
        *value /= length;
    }
    vector
}

/// Sixteen sums at once, so that the compiler can use vector instructions.
fn exact_top_ten(rows: &[f32], query: &[f32]) -> Vec<u32> {
    let product = |row: &[f32]| {
        let mut sums = [0.0; 16];
        for (a, b) in row.as_chunks::<16>().0.iter().zip(query.as_chunks::<16>().0) {
            for lane in 0..16 {
                sums[lane] += a[lane] * b[lane];
            }
        }
        sums.iter().sum::<f32>()
    };
    let mut scores: Vec<(f32, u32)> = rows.chunks(query.len()).map(product).zip(0..).collect();
    scores.select_nth_unstable_by(10, |a, b| b.0.total_cmp(&a.0));
    scores.iter().take(10).map(|(_, row)| *row).collect()
}

fn measure(label: &str, rows: &[f32], queries: &[Vec<f32>]) -> Result<()> {
    let mut vectors = Vectors::new(queries[0].len());
    for row in rows.chunks(queries[0].len()) {
        vectors.push(Some(Quantised::new(row).view()));
    }
    let mut ours = Times::default();
    let mut exact = Times::default();
    let mut in_ten = 0;
    let mut in_seeds = 0;
    for query in queries {
        let truth = exact.record(|| Ok(exact_top_ten(rows, query)))?;
        let quantised = Quantised::new(query);
        let found = ours.record(|| Ok(vectors.nearest(quantised.view(), 50, &|_| true)))?;
        in_ten += found.iter().take(10).filter(|(_, row)| truth.contains(row)).count();
        in_seeds += found.iter().filter(|(_, row)| truth.contains(row)).count();
    }
    let expected = (10 * queries.len()) as f64;
    let in_ten = in_ten as f64 / expected;
    let in_seeds = in_seeds as f64 / expected;
    let ours = ours.median();
    let exact = exact.median();
    println!("| {label} | {in_ten:.3} | {in_seeds:.3} | {ours:.2} | {exact:.1} | {:.1}× faster |", exact / ours);
    Ok(())
}

pub fn run(sets: &[Set], model: &Path, sizes: &[usize]) -> Result<()> {
    let encoder = Encoder::load(model)?;
    let (question_prefix, text_prefix) = crate::meaning::prefixes(model);
    let embed = |prefix: &str, texts: Vec<&str>| -> Result<Vec<Vec<f32>>> {
        let texts: Vec<String> = texts.iter().map(|text| format!("{prefix}{text}")).collect();
        Ok(encoder.embed(&texts)?.into_iter().map(normalised).collect())
    };
    // The sets hold too few texts, so their sentences are embedded, and then the halves of those.
    let texts = || sets.iter().flat_map(|set| &set.turns).map(|turn| turn.text.as_str());
    let sentences = texts().flat_map(|text| text.split_inclusive(['.', '!', '?'])).filter(|part| part.len() > 20);
    let halves = sentences.clone().filter_map(|sentence| sentence.get(sentence.len() / 2..));
    let real = embed(text_prefix, sentences.chain(halves).take(REAL_ROWS).collect())?;
    let queries = embed(question_prefix, data::sample_questions(sets, 100))?;

    println!("\n| Vectors | Exact top 10 in our 10 | In our 50 seeds | Scan, ms | Exact scan, ms | Against it |");
    println!("|---|---|---|---|---|---|");
    measure(&format!("{} of sentences", real.len()), &real.concat(), &queries)?;
    let mut random = StdRng::seed_from_u64(1);
    for size in sizes {
        let mut blend = || {
            let a = &real[random.random_range(0..real.len())];
            let b = &real[random.random_range(0..real.len())];
            let share = random.random::<f32>();
            normalised(a.iter().zip(b).map(|(a, b)| a * share + b * (1.0 - share)).collect())
        };
        measure(&format!("{size} blends of two"), &(0..*size).flat_map(|_| blend()).collect::<Vec<_>>(), &queries)?;
    }
    Ok(())
}
