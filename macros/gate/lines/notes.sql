{#- From `shaped` to `noted`: comments, rules and units, and the lines with which a footer may open. -#}
{% macro line_notes() %}
thinned as (
    select
        *,
        case when _malformed is not null then not opens_with_value else is_prose and 2 * filled <= widest end as is_thin,
        max(case when labels = most_labels then _record_number end) over (partition by _delivery_id) as last_labelled,
        is_bracketed_count or {{ weir.fully_matches('opening', '(?s)(?:[#*©†]|//|--|==|__).*|.*(?::| =)(?: .*)?') }} as is_marked
    from shaped
),

compared as (
    select
        *,
        is_prose and (has_words and not is_thin or opens_with_name) as is_heading,
        is_bracketed_count or is_rule and filled > 0 or is_prose and has_words and is_marked or is_thin and (is_marked or spaces - 1 > max(case when not (is_thin or is_prose and has_words) then spaces end) over file) as is_remark,
        -- What most lines lack, as under merged cells, marks no total.
        coalesce(labels < most_labels and not (shape_since < last_labelled and 2 * count(*) over (partition by _delivery_id, shape) > _records), false) as is_sparse,
        count(case when word is null and not (is_thin or is_rule or is_header) then 1 end) over file as plain_lines,
        max(case when word is null and not (is_thin or is_rule or is_header) then _record_number end) over file as last_plain,
        max(case when statistic is null and word is null and declared is null and has_numbers then _record_number end) over file as last_measured,
        count(case when statistic = 'avg' then 1 end) over file as means,
        -- Whether the same line stands as far below an earlier header. Notes may well do so.
        case when declared is null and not (is_thin or is_rule or is_header or is_prose and has_words)
            then header_at > min(header_at) over (partition by _delivery_id, _record_number - header_at, joined) end as is_copy,
        coalesce(lag(is_header) over in_order, true) as follows_header,
        lead(is_prose and has_words and not is_thin) over in_order as precedes_heading,
        min(case when not (is_thin or is_rule or is_header or is_prose and has_words) then _record_number end) over file as first_record,
        bool_or(_malformed is null and opens_with_value) over file as records_open_with_values,
        -- Of the shapes from here to the end, the line at which the earliest first came.
        min(case when not (is_thin or is_rule or has_words or is_header) and _malformed is null and declared is null then shape_since end)
            over (partition by _delivery_id order by _record_number desc rows unbounded preceding) as rest_since
    from thinned
    window file as (partition by _delivery_id), in_order as (partition by _delivery_id order by _record_number)
),

ended as (
    select
        *,
        declared is null and _record_number > first_record and _record_number > _records - 50 as is_near_end,
        coalesce(rest_since >= _record_number, true) as is_past_records,
        case when _record_number > last_measured and (statistic <> 'avg' or means = 1) then statistic end as summary,
        is_header and avg(case when is_copy then 1e0 when not is_copy then 0e0 end) over (partition by _delivery_id, header_at) > 0.5 as opens_copy,
        case when is_like_count then try_cast(digits as bigint) end as stated_count,
        -- A count above or below the records may take in the header.
        coalesce(not is_named and (_record_number = 1 or _record_number > coalesce(last_plain, 0))
            and try_cast(digits as bigint) between plain_lines and plain_lines + case when plain_lines > 2 then 1 else 0 end, false) as is_tally,
        coalesce(is_alien or is_worded_shape and digits <> '' and not (is_named or is_thin) and (filled < widest or has_words or labels < most_labels), false) as stands_apart,
        -- Where records leave as much empty, a line that does so is one of them.
        bool_or(is_thin and not is_remark and not has_words and _malformed is null and rest_since < _record_number and not precedes_heading)
            over (partition by _delivery_id) as has_thin_records
    from compared
),

noted as (
    select
        *,
        coalesce(is_remark and (is_marked or is_rule or not coalesce(has_thin_records, false)) or is_prose and has_words and follows_header, false) as is_note,
        coalesce(is_remark and (is_marked or is_rule or has_words or widest > 2 or _malformed is not null) or is_prose and has_words and follows_header and (labels = 0 or filled < widest), false) as is_sure_note,
        coalesce(is_near_end and is_past_records and not is_named and (labels < most_labels or filled < widest), false) as is_closing,
        coalesce(is_near_end and (
            is_thin and precedes_heading and _malformed is null
            or is_heading and has_words and (names > 0 or word is not null) and _record_number < _records
            or is_past_records and (
                is_heading and _record_number < _records
                or is_thin and _malformed is not null and records_open_with_values
                or not coalesce(has_thin_records, false) and (is_remark and not is_rule or is_thin and _malformed is null and widest > 2 and _record_number > 3)
            )
        ), false) as may_open_footer
    from ended
)
{% endmacro %}
