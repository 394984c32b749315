"""The sizes past which partita refuses at once, before memory runs out."""

from typing import NamedTuple

from partita.vocabulary.errors import DataError


class Limit(NamedTuple):
    most: int
    code: str

    def check(self, size: int, name: str = "") -> None:
        if size > self.most:
            raise DataError(self.code, size=size, most=self.most, name=name)


VARIABLES = Limit(250_000, "too_many_variables")
# For the methods that need the products of each pair of variables.
CROSSED_VARIABLES = VARIABLES._replace(most=8_000)
GROUPS = Limit(50_000, "too_many_groups")
LEVELS = Limit(200_000, "too_many_levels")
# Without numeric variables, a group costs no more than a level does.
GROUPS_OF_LEVELS = GROUPS._replace(most=LEVELS.most)
ANSWERS = Limit(300, "too_many_answers")
PAIRS_OF_ANSWERS = Limit(20_000_000, "too_many_pairs_of_answers")
GRID_CELLS = Limit(4_000, "too_large_a_grid")
MEANS = Limit(20_000_000, "too_many_means")
SHARES = Limit(20_000_000, "too_many_shares")
TABLE_COLUMNS = Limit(500, "too_many_table_columns")
TABLE_CELLS = Limit(1_000_000, "too_many_table_cells")
SCATTER_CELLS = Limit(130_000_000, "too_much_scatter")
DENSE_CELLS = Limit(200_000_000, "too_many_cells")
COORDINATES = Limit(200_000_000, "too_many_coordinates")
POSTERIORS = Limit(200_000_000, "too_many_posteriors")
DISTANCES = Limit(25_000_000, "too_many_distances")
DISTANT_ROWS = Limit(10_000, "too_many_rows_for_distances")
DISTANT_GROUPS = Limit(1_000, "too_many_groups_for_distances")
DISTANT_CELLS = Limit(100_000_000, "too_many_cells_for_distances")
DISTANCE_STEPS = Limit(10**11, "too_many_distance_steps")
DISTANCE_PERMUTATIONS = Limit(10**12, "too_many_distance_permutations")
DISTANT_PAIRS = Limit(1_225, "too_many_permuted_pairs")
DENSIFIED_CELLS = Limit(25_000_000, "too_large_if_dense")
VARIABLES_SIDE_BY_SIDE = Limit(2_000, "too_many_for_side_by_side")
WORD_CELLS = Limit(100_000, "too_large_for_word")
# SPSS and Stata files are written from memory.
HELD_ROWS = Limit(2_000_000, "too_many_rows_to_write")
HELD_CELLS = Limit(100_000_000, "too_many_cells_to_write")
PAIRS = Limit(2_000_000, "too_many_pairs")
INTERVALS = Limit(50_000, "too_many_intervals")
CROSSED_CELLS = Limit(2_000, "too_large_a_design")
MEASURES_OF_A_SUBJECT = Limit(1_000, "too_many_measures")
# Past this, a summary no longer keeps each group's products.
PRODUCTS_OF_SCORES = Limit(2**24, "too_many_products_of_scores")
VISITS = Limit(50_000_000, "too_many_visits")
MODEL_LINES = Limit(5_000, "too_large_a_design")
MODEL_WORK = Limit(2 * 10**11, "too_large_a_model")
CODED_CELLS = Limit(50_000_000, "too_large_a_model")
FORMULA_PRODUCTS = Limit(20_000, "too_large_a_model")
PAIRS_OF_A_TERM = Limit(5_000, "too_many_pairs")
CROSSED_LEVELS = Limit(4_000, "too_many_crossed_levels")
VARIABLES_WITH_PARTS = CROSSED_VARIABLES._replace(code="too_many_with_parts")
REPEATED_VARIABLES = CROSSED_VARIABLES._replace(code="too_many_to_repeat")
SELECTED_VARIABLES = Limit(300, "too_many_to_select")
CLUSTERS = Limit(100, "too_many_clusters")
PERMUTATION_STEPS = Limit(10**11, "too_many_permutations")
RESAMPLING_STEPS = Limit(10**9, "too_many_resamples")
RESAMPLED_PULLS = RESAMPLING_STEPS._replace(most=10**11)
REFITTED_CELLS = Limit(200_000_000, "too_many_cells_to_refit")
REFIT_STEPS = Limit(10**12, "too_many_refits")

# Past these an export leaves out its largest tables, or its matrices of variables × variables, and names them.
MOST_JSON_CELLS = 30_000_000
MOST_WORKBOOK_CELLS = 5_000_000
MOST_EXPORTED_VARIABLES = 500

# Past these a report does not repeat its tests unasked.
MOST_MEANS_RECHECKED = 1_000_000
MOST_PRODUCTS_RECHECKED = 10_000_000

# Past these a survey design is not refused: its rows are taken as independent, and the finding says so.
MOST_UNITS = 250_000
MOST_GROUPS_IN_A_DESIGN = 1_000
MOST_SUMS_OF_UNITS = 30_000_000
MOST_CELLS_IN_A_SURVEY = 2_000_000
# Past this many respondents or units, the ellipses of a map are those that endless resamples would tend to.
MOST_RESAMPLED_UNITS = 10_000
# Past this, the slopes of covariates get a cautious test.
MOST_SLOPE_SUMS = 4_000_000

# Past this, a text file with more columns than rows is not held in memory, and is read a column at a time.
MOST_CELLS_OF_WIDE_TEXT = 100_000_000
# Past this, no variable is binned, so a description compares no tails.
MOST_BINNED_VARIABLES = 2_000
# Past this, sparse rows get no scatter matrix, and neither does a PCA with fewer rows than variables.
MOST_VARIABLES_FOR_SCATTER = 500
# Past this, a PCA of sparse rows cannot use those with gaps, which need several sums for each pair of variables.
MOST_SPARSE_VARIABLES_WITH_GAPS = 2_500

# Past these a group column gets no letters, and a note says so.
MOST_LETTER_TESTS = 2_000_000
MOST_LEVELS_BY_UNIT = 10_000_000
