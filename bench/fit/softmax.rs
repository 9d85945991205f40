//! Fits linear weights so that, among each question's candidates, the right ones get the most of a softmax.

const STEPS: i32 = 600;
const FIRST_RATE: f64 = 0.2;
/// Pulls each weight towards 0.
const RIDGE: f64 = 1e-4;

pub struct Example {
    /// How much it counts.
    pub weight: f64,
    /// The share that each column of the weights has in its scores.
    pub columns: Vec<f64>,
    /// Each candidate's measures, and whether it is right.
    pub candidates: Vec<(Vec<f32>, bool)>,
}

pub struct Model {
    /// The least that each weight may be: a row for each measure.
    pub floors: Vec<Vec<f64>>,
    /// Two columns, and how hard they are pulled together. That fills in what the examples say nothing of.
    pub ties: &'static [(usize, usize, f64)],
    /// "None of them" is a candidate too, which scores 0. Scores are then log-odds.
    pub may_abstain: bool,
}

type Table = Vec<Vec<f64>>;

impl Model {
    /// By Adam, on all the examples at once, so the result is the same each time.
    pub fn fit(&self, examples: &[&Example]) -> Table {
        let zeroes: Table = self.floors.iter().map(|row| vec![0.0; row.len()]).collect();
        let mut weights = zeroes.clone();
        let mut mean = zeroes.clone();
        let mut variance = zeroes;
        for step in 1..=STEPS {
            let rate = FIRST_RATE * f64::from(STEPS + 1 - step) / f64::from(STEPS);
            for (row, slopes) in self.gradient(&weights, examples).into_iter().enumerate() {
                for (column, slope) in slopes.into_iter().enumerate() {
                    let mean = &mut mean[row][column];
                    let variance = &mut variance[row][column];
                    *mean = 0.9 * *mean + 0.1 * slope;
                    *variance = 0.99 * *variance + 0.01 * slope * slope;
                    let spread = (*variance / (1.0 - 0.99f64.powi(step))).sqrt() + 1e-9;
                    let moved = weights[row][column] - rate * *mean / (1.0 - 0.9f64.powi(step)) / spread;
                    weights[row][column] = moved.max(self.floors[row][column]);
                }
            }
        }
        weights
    }

    fn gradient(&self, weights: &Table, examples: &[&Example]) -> Table {
        let mut gradient: Table =
            weights.iter().map(|row| row.iter().map(|weight| 2.0 * RIDGE * weight).collect()).collect();
        for (slopes, row) in gradient.iter_mut().zip(weights) {
            for (a, b, pull) in self.ties {
                slopes[*a] += 2.0 * pull * (row[*a] - row[*b]);
                slopes[*b] -= 2.0 * pull * (row[*a] - row[*b]);
            }
        }
        let total: f64 = examples.iter().map(|example| example.weight).sum();
        for example in examples {
            for (slopes, slope) in gradient.iter_mut().zip(self.slopes(weights, example)) {
                for (sum, share) in slopes.iter_mut().zip(&example.columns) {
                    *sum += example.weight / total * share * slope;
                }
            }
        }
        gradient
    }

    /// Of one example's cross-entropy, for each measure.
    fn slopes(&self, weights: &Table, example: &Example) -> Vec<f64> {
        let blend = |row: &Vec<f64>| row.iter().zip(&example.columns).map(|(weight, share)| weight * share).sum();
        let weights: Vec<f64> = weights.iter().map(blend).collect();
        let score =
            |measures: &[f32]| measures.iter().zip(&weights).map(|(x, weight)| f64::from(*x) * weight).sum::<f64>();
        let odds: Vec<f64> = example.candidates.iter().map(|(measures, _)| score(measures).exp()).collect();
        let all = odds.iter().sum::<f64>() + f64::from(u8::from(self.may_abstain));
        let right = example.candidates.iter().filter(|(_, is_right)| *is_right).count() as f64;
        let mut slopes = vec![0.0; weights.len()];
        for ((measures, is_right), odds) in example.candidates.iter().zip(odds) {
            let error = odds / all - if *is_right { 1.0 / right } else { 0.0 };
            for (slope, x) in slopes.iter_mut().zip(measures) {
                *slope += error * f64::from(*x);
            }
        }
        slopes
    }
}
