/* Excavator booms. Lengths grow as the cube root of the machine's mass, forces as its two-thirds
 * power, and the bucket in proportion. docs/retrieve.md describes it. */
#include "simulate/simulator.h"

#include "base/memory.h"

#include <math.h>

enum {
    CHOICE_COUNT = 7,
    MAX_MEANINGS = 3,
    CODE_BITS = 3,
    ATTRIBUTE_COUNT = 8,
    STUDY_BOOM_COUNT = 50
};
enum { LIGHT, GENERAL, ROCK };

static const struct {
    const char *name;
    const char *meanings[MAX_MEANINGS];
} choices[CHOICE_COUNT] = {{"structure", {"one-piece", "two-piece"}},
                           {"shape", {"gooseneck", "straight"}},
                           {"cylinders", {"one", "two"}},
                           {"cylinder position", {"below the boom", "beside the boom"}},
                           {"mounting", {"fixed foot", "swing post"}},
                           {"arm joint", {"forked boom", "forked arm"}},
                           {"stiffeners", {"none", "baffles", "baffles and wear plates"}}};
static const char *const families[] = {
    "one-piece with one cylinder", "one-piece with two cylinders", "two-piece with two cylinders"};
static const char *const duties[] = {"light", "general", "rock"};

/* Writes the CODE_BITS binary digits of `meaning` + 1, since codes are numbered from 1. */
static void encode_meaning(size_t meaning, char *code) {
    for (size_t bit = 0; bit < CODE_BITS; bit++)
        code[bit] = (char)('0' + ((meaning + 1) >> (CODE_BITS - 1 - bit) & 1));
    code[CODE_BITS] = '\0';
}

static bool add_boom(size_t boom_number, lw_random *random, lw_table *table) {
    static const double resolutions[] = {100, 0.1, 0.1, 0.1, 0.1, 1, 0.01};
    double mass = 5000 * pow(10, lw_random_draw_uniform(random, 0, 1));
    size_t duty = lw_random_draw_index(random, mass < 10000 ? ROCK : ROCK + 1);
    /* Small booms have one cylinder. A two-piece boom reaches higher, but is not rated for rock. */
    bool has_two_cylinders = mass * exp(lw_random_draw_normal(random, 0, 0.12)) > 10500;
    bool has_two_pieces =
        has_two_cylinders && duty != ROCK && lw_random_draw_uniform(random, 0, 1) < 0.6;
    double relative_mass = mass / 30000;
    double length = cbrt(relative_mass) * (duty == ROCK ? 0.95 : 1) *
                    exp(lw_random_draw_normal(random, 0, 0.03));
    double height = length * (has_two_pieces ? 1.14 : 1);
    double numbers[] = {relative_mass * (duty == ROCK    ? 1.45
                                         : duty == LIGHT ? 1.8
                                                         : 1.6),
                        7000 * length * (has_two_pieces ? 0.94 : 1),
                        10700 * length,
                        10300 * height,
                        7400 * height,
                        pow(relative_mass, 2.0 / 3) * (duty == ROCK ? 205 : 185),
                        mass};
    for (size_t i = 0; i + 1 < LW_COUNT(numbers); i++)
        numbers[i] *= exp(lw_random_draw_normal(random, 0, i % 5 ? 0.025 : 0.07));
    const size_t meaning_indices[CHOICE_COUNT] = {has_two_pieces,
                                                  has_two_pieces,
                                                  has_two_cylinders,
                                                  has_two_cylinders,
                                                  (mass < 8000),
                                                  (mass > 25000),
                                                  duty == ROCK ? 2 : mass > 14000};
    char code[CHOICE_COUNT * CODE_BITS + 1];
    for (size_t i = 0; i < CHOICE_COUNT; i++)
        encode_meaning(meaning_indices[i], code + i * CODE_BITS);
    char id[32];
    lw_format_string(id, sizeof id, "simulated-%zu", boom_number);
    return lw_add_simulated_row(
        table,
        (const char *const[]){id, families[has_two_cylinders + has_two_pieces], code, duties[duty]},
        4, numbers, resolutions);
}

static bool write_codebook(lw_table *table) {
    bool succeeded =
        lw_add_simulated_columns(table, (const char *const[]){"choice", "code", "meaning", NULL});
    for (size_t i = 0; succeeded && i < (size_t)CHOICE_COUNT * MAX_MEANINGS; i++) {
        char code[CODE_BITS + 1];
        const char *meaning = choices[i / MAX_MEANINGS].meanings[i % MAX_MEANINGS];
        encode_meaning(i % MAX_MEANINGS, code);
        succeeded = !meaning ||
                    lw_add_simulated_row(
                        table, (const char *const[]){choices[i / MAX_MEANINGS].name, code, meaning},
                        3, NULL, NULL);
    }
    return succeeded;
}

static lw_status generate_tables(size_t example_count, const lw_context *context, lw_table *tables,
                                 lw_error *error) {
    static const char *const columns[] = {"id",          "family", "code",   "duty",
                                          "capacity",    "depth",  "radius", "height",
                                          "dump_height", "force",  "mass",   NULL};
    static const double scores[ATTRIBUTE_COUNT] = {4, 9, 1, 1, 1, 1, 4, 4};
    bool succeeded = lw_add_simulated_columns(&tables[LW_TRAIN_TABLE], columns) &&
                     lw_add_simulated_columns(&tables[LW_TEST_TABLE], columns) &&
                     write_codebook(&tables[LW_FIRST_EXTRA_TABLE]) &&
                     lw_add_simulated_columns(&tables[LW_FIRST_EXTRA_TABLE + 1],
                                              (const char *const[]){"attribute", "score", NULL});
    for (size_t i = 0; succeeded && i < ATTRIBUTE_COUNT; i++)
        succeeded = lw_add_simulated_row(&tables[LW_FIRST_EXTRA_TABLE + 1], &columns[3 + i], 1,
                                         &scores[i], (double[]){1});
    for (size_t i = 0; succeeded && i < example_count; i++) {
        lw_random random = lw_create_random(context, i);
        succeeded = add_boom(i + 1, &random,
                             &tables[i < example_count * 5 / 7 ? LW_TRAIN_TABLE : LW_TEST_TABLE]);
    }
    return succeeded ? LW_OK : lw_fail_out_of_memory(error);
}

const lw_simulator lw_simulator_boom = {
    .job = "retrieve",
    .default_example_count = STUDY_BOOM_COUNT * 7 / 5,
    .generate_tables = generate_tables,
    .training_options = (const char *const[]){"id", "id", "target", "family", NULL},
    .extra_files = {{"codebook.csv", "codebook"}, {"weights.csv", "weights"}},
};
