/* The baseline for large trees: Exp4's expected loss and the least slack of the potential inequality, on every path,
   in SIMD intervals, for one shape. It takes its input as exact doubles, and does not handle towers.

   cc -O3 -march=native -frounding-math -DACTIONS=3 -DEXPERTS=5 -DLANES=4 simd_walk.c -lm
   Standard input has n and eta, and then for each round its losses and its advice, expert by expert. */
#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

#define MOST_ROUNDS 64
#define EACH(i, count) for (int i = 0; i < (count); i++)

typedef double Floats __attribute__((vector_size(8 * LANES)));
typedef int64_t Bits __attribute__((vector_size(8 * LANES)));

/* Rounding is upward throughout, so a lower end is kept negated. */
typedef struct { Floats minus_low, high; } Interval;
typedef struct { Interval losses[EXPERTS], slack, probability; } History;
typedef struct { Floats loss, advice[EXPERTS]; } Action; /* Each lane may play its own. */

static int rounds;
static double eta;
static Action actions[MOST_ROUNDS][ACTIONS];
static Interval expected_loss;
static Floats minus_least_slack;

static inline Floats spread(double x) { return (Floats){0} + x; }
static inline Interval exactly(Floats x) { return (Interval){-x, x}; }
static inline Interval plus(Interval a, Interval b) { return (Interval){a.minus_low + b.minus_low, a.high + b.high}; }

/* The operands of these three are not negative. */
static inline Interval scaled(Interval a, Floats by) { return (Interval){a.minus_low * by, a.high * by}; }
static inline Interval times(Interval a, Interval b) { return (Interval){a.minus_low * -b.minus_low, a.high * b.high}; }
static inline Interval inverse(Interval a) { return (Interval){-1 / a.high, -1 / a.minus_low}; }

static inline Floats greater(Floats a, Floats b) {
  Bits is_a = a > b;
  return (Floats)((is_a & (Bits)a) | (~is_a & (Bits)b));
}

/* Within 1e-13 of e^x, relatively, for x from -700 to 0. */
static inline Floats rough_exp(Floats x) {
  const double to_whole = 0x1.8p52, log_2_head = 0x1.62e42fefa0000p-1, log_2_tail = 0x1.cf79abc9e3b39p-40;
  static const double terms[] = {1., 1., 1 / 2., 1 / 6., 1 / 24., 1 / 120., 1 / 720., 1 / 5040., 1 / 40320.,
                                 1 / 362880., 1 / 3628800., 1 / 39916800.};
  Floats biased = x * M_LOG2E - 0.5 + to_whole, power = biased - to_whole;
  Floats rest = x - power * log_2_head - power * log_2_tail, series = spread(terms[11]);
  for (int i = 10; i >= 0; i--) series = series * rest + terms[i];
  return (Floats)((Bits)series + ((Bits)biased << 52));
}

static inline void weigh(const History *h, Interval *Q) {
  Interval total = exactly(spread(0));
  EACH(m, EXPERTS) {
    Interval x = scaled(h->losses[m], spread(eta));
    Q[m] = (Interval){rough_exp(-x.high) * (1e-13 - 1), rough_exp(x.minus_low) * (1 + 1e-13)};
    total = plus(total, Q[m]);
  }
  total = inverse(total);
  EACH(m, EXPERTS) Q[m] = times(Q[m], total);
}

static inline History after(const History *h, const Interval *Q, const Action *a) {
  Interval P = exactly(spread(0)), squares = P;
  EACH(m, EXPERTS) {
    Interval vote = scaled(Q[m], a->advice[m]);
    P = plus(P, vote), squares = plus(squares, scaled(vote, a->advice[m]));
  }
  History next;
  Interval estimate = scaled(inverse(P), a->loss);
  EACH(m, EXPERTS) next.losses[m] = plus(h->losses[m], scaled(estimate, a->advice[m]));
  Interval second_order = scaled(times(squares, times(estimate, estimate)), spread(eta / 2));
  next.slack = plus(plus(h->slack, second_order), exactly(-a->loss));
  next.probability = times(h->probability, P);
  return next;
}

static void walk(int t, const History *h) {
  Interval Q[EXPERTS];
  weigh(h, Q);
  EACH(a, ACTIONS) {
    History next = after(h, Q, &actions[t][a]);
    expected_loss = plus(expected_loss, scaled(next.probability, actions[t][a].loss));
    if (t + 1 < rounds) walk(t + 1, &next);
    else EACH(m, EXPERTS) minus_least_slack = greater(minus_least_slack, plus(next.slack, next.losses[m]).minus_low);
  }
}

/* Lane i plays the prefix whose digits are those of first + i. A lane past the last prefix has probability 0. */
static void walk_prefixes(int length, long first, long count) {
  History h = {.slack = exactly(spread(log(EXPERTS) / eta)), .probability = exactly(spread(1))};
  Interval Q[EXPERTS], lost = exactly(spread(0));
  long place = 1;
  EACH(t, length) {
    Action own = {0};
    EACH(i, LANES) {
      const Action *played = &actions[t][(first + i) / place % ACTIONS];
      own.loss[i] = played->loss[0];
      EACH(m, EXPERTS) own.advice[m][i] = played->advice[m][0];
    }
    weigh(&h, Q);
    h = after(&h, Q, &own), lost = plus(lost, exactly(own.loss)), place *= ACTIONS;
  }
  EACH(i, LANES) if (first + i >= count) h.probability.minus_low[i] = h.probability.high[i] = 0;
  expected_loss = plus(expected_loss, times(h.probability, lost));
  walk(length, &h);
}

static Floats next_number(void) {
  double x = NAN;
  return spread(scanf("%lf", &x) == 1 ? x : NAN);
}

int main(void) {
  rounds = next_number()[0], eta = next_number()[0];
  if (rounds < 1 || rounds > MOST_ROUNDS) return 2;
  EACH(t, rounds) {
    EACH(a, ACTIONS) actions[t][a].loss = next_number();
    EACH(m, EXPERTS) EACH(a, ACTIONS) actions[t][a].advice[m] = next_number();
  }
  int length = rounds / 3;
  long count = lround(pow(ACTIONS, length));
  minus_least_slack = spread(-INFINITY);
  fesetround(FE_UPWARD);
  for (long first = 0; first < count; first += LANES) walk_prefixes(length, first, count);
  double minus_low = 0, high = 0, least = INFINITY;
  EACH(i, LANES) {
    minus_low += expected_loss.minus_low[i], high += expected_loss.high[i];
    least = fmin(least, -minus_least_slack[i]);
  }
  printf("%.17g %.17g %.17g\n", -minus_low, high, least);
}
