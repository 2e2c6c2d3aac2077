/* The ONNX translations of the operators that extract features from curves. */
#include "export/onnx_operators.h"
#include "signal/fft.h"

/* Sorting puts the indices of the valid samples before those of the missing ones, so that the
 * cumulative count of valid samples locates each gap's neighbors. */
void lw_translate_interpolation(lw_onnx_builder *builder) {
    lw_onnx_add_formulas(
        builder,
        "n = Gather(Shape(with_gaps), 2); t = Range(0, n, 1);"
        "is_valid = Less(Abs(with_gaps), 1e30.d); valid_count = CumSum(Long(is_valid), 2);"
        "valid_total = Slice(valid_count, [-1], [$end], [2]);"
        "indices = Mod(TopK<largest=0>(Where(is_valid, t, t + n), List(n)), n);"
        "left = GatherElements<axis=2>(indices, Max(valid_count - 1, 0));"
        "right = GatherElements<axis=2>(indices, Max(Min(valid_count, valid_total - 1), 0));"
        "low = GatherElements<axis=2>(with_gaps, left);"
        "rise = GatherElements<axis=2>(with_gaps, right) - low;"
        "between = low + rise * Double(t - left) / Double(Max(right - left, 1));"
        "interpolated = Where(is_valid, with_gaps, Where(Greater(valid_total, 0), between, "
        "$nan.d));");
}

void lw_translate_resample(lw_onnx_builder *builder) {
    static const char *const padding_values[] = {[LW_PAD_MASKED] = "0.d",
                                                 [LW_PAD_FIRST_SAMPLE] = "Gather<axis=2>(v, [0])",
                                                 [LW_PAD_LAST_SAMPLE] = "Gather<axis=2>(v, [-1])",
                                                 [LW_PAD_ZEROS] = "Neg(Transpose(centre))"};
    size_t padding = lw_node_get_setting(builder->node, LW_RESAMPLE_PADDING);
    lw_onnx_add_formulas(
        builder,
        "v = full_curve - Transpose(centre); sums = Pad(CumSum(v, 2), [0, 0, 1, 0, 0, 0]);"
        "ends = T - (%s - 1 - Range(0, $steps, 1)) * $factor;"
        "is_inside = And(Greater(ends, 0), LessOrEqual(ends, T));"
        "ends = Min(Max(ends, 1), T); begins = Max(ends - $factor, 0);"
        "means = Gather<axis=2>(sums, ends) - Gather<axis=2>(sums, begins);"
        "y = Where(is_inside, means / Double(ends - begins), %s) * Transpose(scale);"
        "y = Transpose<perm=[0, 2, 1]>(Float(Clip(y, -1e4.d, 1e4.d)));",
        padding <= LW_PAD_FIRST_SAMPLE ? "$steps" : "Min($steps, (T + $factor - 1) / $factor)",
        padding_values[padding]);
}

void lw_translate_terms(lw_onnx_builder *builder) {
    lw_onnx_add_formulas(builder, "with_gaps = Slice(raw, [-$window], [$end], [2]);");
    lw_translate_interpolation(builder);
    lw_onnx_add_formulas(
        builder,
        "s = Transpose(Long(sources)); kind = Gather(s, 0); start = Gather(s, 1) * n;"
        "v = Flatten(interpolated); changes = Equal(kind, %d);"
        "slope = Gather<axis=1>(v, start + n - 1) - Gather<axis=1>(v, start);"
        "slope = slope * Double(changes) / Double(Max(n - 1, 1));",
        LW_TERM_DIFFERENCE);
    for (int lag = 2; lag <= 3; lag++)
        lw_onnx_add_formulas(
            builder,
            "i = n - 1 - Gather(s, %d);"
            "lagged%d = Gather<axis=1>(v, start + Max(i, 0)) + slope * Double(Min(i, 0));",
            lag, lag);
    lw_onnx_add_formulas(
        builder,
        "v = Where(changes, lagged2 - lagged3, lagged2);"
        "is_equal = Double(Equal(v, Double(Gather(s, 3))));"
        "v = Where(Equal(kind, %d), Where(GreaterOrEqual(v, 0.d), is_equal, $nan.d), v);"
        "v = Where(Equal(kind, %d), Log(Where(Less(v, 1e-300.d), 1e-300.d, v)), v);"
        "s = Transpose(scales); v = Where(Less(v, Gather(s, 2)), Gather(s, 2), v);"
        "v = Where(Greater(v, Gather(s, 3)), Gather(s, 3), v);"
        "v = Where(Equal(v, v), (v - Gather(s, 0)) * Gather(s, 1), 0.d);"
        "y = Reshape(Float(v), [0, $steps, $width]);",
        LW_TERM_INDICATOR, LW_TERM_LOGARITHM);
}

void lw_translate_summary(lw_onnx_builder *builder) {
    lw_onnx_add_formulas(
        builder,
        "first = Gather<axis=2>(full_curve, [0]); v = full_curve - first; n = Double(T);"
        "sums = Pad(CumSum(v, 2), [0, 0, 1, 0, 0, 0]); mean = Gather<axis=2>(sums, [-1]) / n;"
        "basic_features = Concat<axis=2>(Gather<axis=2>(full_curve, [-1]), "
        "ReduceMax<axes=[2]>(full_curve),"
        "ReduceMin<axes=[2]>(full_curve), first + mean);"
        "begins = Range(0, 8, 1) * T / 8; ends = Range(1, 9, 1) * T / 8;"
        "means = Gather<axis=2>(sums, ends) - Gather<axis=2>(sums, begins);"
        "means = Where(Greater(ends, begins), first + means / Double(ends - begins),"
        "Gather<axis=2>(full_curve, Max(begins - 1, 0)));"
        "step_changes = Abs(full_curve - Gather<axis=2>(full_curve, Max(Range(0, T, 1) - 1, 0)));"
        "shape_features = Concat<axis=2>(Sqrt(Max(ReduceSum(v * v, [2]) / n - mean * mean, 0.d)),"
        "ReduceSum(step_changes, [2]) / n, Double(ArgMax<axis=2>(full_curve)) / n, means);"
        "length = Expand(Log(n), Concat<axis=0>(batch_size, [1]));"
        "y = (Concat<axis=1>(length, Flatten(basic_features), Flatten(shape_features)) - centre) * "
        "scale;"
        "y = Unsqueeze(Float(Clip(y, -1e12.d, 1e12.d)), [1]);");
}

/* Sets `features` from the bank's convolution outputs v, [batch][kernels][n]. */
static void add_bank_pooling(lw_onnx_builder *builder, lw_rocket_variant kind) {
    if (kind == LW_HYDRA) {
        lw_onnx_add_formulas(
            builder,
            "v = Reshape(v, [0, %d, %d, -1]); low = Min(ReduceMin<axes=[1]>(v), -1e-4.f);"
            "sums = ReduceSum(Where(Less(v, ReduceMax<axes=[1]>(v)), 0.f, v), [3]);"
            "counts = ReduceSum(Float(LessOrEqual(v, low)), [3]);"
            "features = Sqrt(Concat<axis=1>(Relu(sums), counts));",
            LW_HYDRA_GROUP_SIZE, LW_HYDRA_GROUPS);
        return;
    }
    lw_onnx_add_formulas(builder,
                         "bias = Gather(Reshape(biases, [-1, %d, 1, %d, 1]), $bank);"
                         "v = Unsqueeze(v, [1, 2]); is_above = Float(Greater(v, bias));"
                         "counts = ReduceSum(is_above, [4]); features = counts / Float(n);",
                         LW_BANK_BIASES, LW_BANK_WIDTH);
    if (kind == LW_MINIROCKET)
        return;
    /* The values of one run have the same count of false values before them. */
    lw_onnx_add_formulas(
        builder,
        "divisor = Max(counts, 1.f); excess = ReduceSum(is_above * (v - bias), [4]) / divisor;"
        "mean_position = ReduceSum(is_above * Float(n - Range(0, n, 1)), [4]) / divisor;"
        "run = Min(CumSum(Long(1.f - is_above), 4), n - 1);"
        "runs = ScatterElements<axis=4, reduction=add>(is_above * 0.f, run, is_above);"
        "max_run = ReduceMax<axes=[4]>(runs) / Float(n);"
        "features = Concat<axis=2>(features, excess, mean_position / Float(n), max_run);");
}

void lw_translate_rocket(lw_onnx_builder *builder) {
    const lw_tensor *banks = &builder->node->tensors[LW_ROCKET_BANKS];
    lw_onnx_set_number(builder, "shift", LW_ROCKET_SHIFT);
    lw_onnx_add_formulas(builder,
                         "view0 = Transpose<perm=[0, 2, 1]>(Slice(x, padding_steps, [$end], [1]));"
                         "n = Gather(Shape(view0), 2); i = Range(Min(n - 1, 1), n, 1);"
                         "previous = Gather<axis=2>(view0, Max(i - 1, 0)) * Float(Greater(n, 1));"
                         "view1 = Gather<axis=2>(view0, i) - previous + $shift.f - $shift.f;"
                         "view0 = view0 + $shift.f - $shift.f;");
    for (size_t index = 0; index < banks->row_count; index++) {
        const int32_t *bank = (const int32_t *)banks->data + index * banks->column_count;
        int32_t radius = LW_ROCKET_TAP_COUNT / 2 * bank[LW_BANK_DILATION];
        lw_onnx_set_number(builder, "bank", (double)index);
        lw_onnx_set_number(builder, "radius", radius);
        lw_onnx_add_formulas(
            builder,
            "v = Gather<axis=1>(view%d, Slice(Gather(banks, $bank), [%d], [$end]));"
            "w = Reshape(Transpose(Gather(kernels, $bank)), [0, -1, %d]);"
            "v = Conv<dilations=[%d], pads=[$radius, $radius]>(v, w); n = Gather(Shape(v), 2);",
            bank[LW_BANK_DIFFERENCE] != 0, LW_BANK_CHANNELS, LW_ROCKET_TAP_COUNT,
            bank[LW_BANK_DILATION]);
        if (!bank[LW_BANK_PADDED])
            lw_onnx_add_formulas(
                builder, "trim = Where(Greater(n, $radius * 2), $radius, 0);"
                         "v = Slice(v, List(trim), List(n - trim), [2]); n = n - trim * 2;");
        add_bank_pooling(builder, (lw_rocket_variant)lw_node_get_setting(builder->node, 2));
        lw_onnx_add_formulas(builder, index ? "y = Concat<axis=1>(y, Flatten(features));"
                                            : "y = Flatten(features);");
    }
    lw_onnx_add_formulas(builder, "y = Unsqueeze(y, [1]);");
}

static void add_representation(lw_onnx_builder *builder, size_t view) {
    size_t step_count = builder->node->input_shapes[0].step_count;
    size_t transform_size = lw_get_fft_size(step_count);
    if (view == LW_VIEW_RAW)
        lw_onnx_add_formulas(builder, "v = curves;");
    else if (view == LW_VIEW_FIRST_DIFFERENCE)
        lw_onnx_add_formulas(builder,
                             "t = Range(0, $in_steps - 1, 1); begins = Max(t - 2, 0);"
                             "ends = Min(t + 3, $in_steps - 1);"
                             "v = Gather<axis=2>(curves, ends) - Gather<axis=2>(curves, begins);"
                             "v = v / Float(ends - begins);");
    else if (view == LW_VIEW_SECOND_DIFFERENCE)
        lw_onnx_add_formulas(
            builder, "v = Slice(curves, [2], [$end], [2]) - Slice(curves, [1], [-1], [2]) * 2.f;"
                     "v = v + Slice(curves, [0], [-2], [2]);");
    else
        lw_onnx_add_formulas(
            builder,
            "mean = ReduceMean<axes=[2]>(curves);"
            "v = Reshape(Pad(curves - mean, [0, 0, 0, 0, 0, %zu]), [-1, %zu, 1]);"
            "v = Reshape(ReduceL2<axes=[2]>(DFT<onesided=1>(v)), [-1, $in_width, %zu]);"
            "v = Concat<axis=2>(Abs(mean) * $in_steps.f, Slice(v, [1], [$end], [2]));",
            transform_size - step_count, transform_size, transform_size / 2 + 1);
}

/* Sets `features` from the representation v. */
static void add_quantile_features(lw_onnx_builder *builder, const lw_quantile_interval *intervals,
                                  size_t interval_count) {
    size_t quantile_count = 0;
    for (size_t index = 0; index < interval_count; index++)
        quantile_count += intervals[index].quantile_count;
    int64_t *indices = lw_onnx_allocate(builder, 4 * quantile_count, sizeof *indices);
    float *fractions = lw_onnx_allocate(builder, 2 * quantile_count, sizeof *fractions);
    for (size_t index = 0, output = 0, sorted_offset = 0; fractions && index < interval_count;
         index++) {
        lw_quantile_interval interval = intervals[index];
        size_t length = interval.end - interval.start;
        lw_onnx_add_formulas(
            builder, "interval = TopK<largest=0>(Slice(v, [%zu], [%zu], [2]), [%zu]); sorted = %s;",
            interval.start, interval.end, length,
            index ? "Concat<axis=2>(sorted, interval)" : "interval");
        for (int quantile = 0; quantile < (int)interval.quantile_count; quantile++, output++) {
            float position = lw_get_quantile_position(length, interval.quantile_count, quantile);
            size_t lower_index = lw_min((size_t)position, length - 1);
            indices[output] = (int64_t)(sorted_offset + lower_index);
            indices[quantile_count + output] =
                (int64_t)(sorted_offset + lw_min(lower_index + 1, length - 1));
            indices[2 * quantile_count + output] = (int64_t)interval.start;
            indices[3 * quantile_count + output] = (int64_t)interval.end;
            fractions[output] = position - (float)lower_index;
            fractions[quantile_count + output] = (float)(quantile % 2);
        }
        sorted_offset += length;
    }
    lw_onnx_add_array(builder, "indices", ONNX__TENSOR_PROTO__DATA_TYPE__INT64, indices,
                      4 * quantile_count);
    lw_onnx_add_array(builder, "fractions", ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT, fractions,
                      2 * quantile_count);
    lw_onnx_add_formulas(
        builder, "indices = Reshape(indices, [4, -1]); fractions = Reshape(fractions, [2, -1]);"
                 "low = Gather<axis=2>(sorted, Gather(indices, 0));"
                 "rise = Gather<axis=2>(sorted, Gather(indices, 1)) - low;"
                 "sums = Pad(CumSum(v, 2), [0, 0, 1, 0, 0, 0]);"
                 "begins = Gather(indices, 2); ends = Gather(indices, 3);"
                 "means = Gather<axis=2>(sums, ends) - Gather<axis=2>(sums, begins);"
                 "means = means / Float(ends - begins) * Gather(fractions, 1);"
                 "features = low + Gather(fractions, 0) * rise - means;");
}

void lw_translate_quantiles(lw_onnx_builder *builder) {
    lw_onnx_add_formulas(builder, "curves = Transpose<perm=[0, 2, 1]>(x);");
    for (size_t view = 0; view < LW_VIEW_COUNT; view++) {
        size_t interval_count = lw_list_quantile_intervals(builder->node, view, NULL);
        lw_quantile_interval *intervals =
            interval_count ? lw_onnx_allocate(builder, interval_count, sizeof *intervals) : NULL;
        if (!intervals)
            continue;
        lw_list_quantile_intervals(builder->node, view, intervals);
        add_representation(builder, view);
        add_quantile_features(builder, intervals, interval_count);
        lw_onnx_add_formulas(builder, view ? "y = Concat<axis=2>(y, features);" : "y = features;");
    }
    lw_onnx_add_formulas(builder, "y = Reshape(y, [0, 1, $out_width]);");
}
