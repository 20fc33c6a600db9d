{#- The CTE `extracts`, for `life_cycle`: the size of each full extract, and of the one before. -#}
{% macro extracts(contract) %}
counting as (
    select *, max(edition) over (partition by batch_date, path_values, part) as last_edition_of_part
    from compared
    where stands and not has_grown and not (is_overwritten and is_replaceable)
),

dated as (
    select
        *,
        min(case when concat(path_values, part) <> '' then last_edition_of_part end) over (partition by batch_date) as first_last_edition,
        min_by(path, stem) over (partition by batch_date) as one_stem,
        case when min(stem) over (partition by batch_date) <> max(stem) over (partition by batch_date)
            then max_by(path, stem) over (partition by batch_date) end as other_stem,
        not is_replaceable and version > 1
            and min(name) over (partition by batch_date, edition) <> max(name) over (partition by batch_date, edition) as is_mixed
    from counting
),

sizes as (
    select
        extract_number,
        sum(case when original is null then records else 0 end) as extract_rows,
        count(*) as extract_files,
        max(precedence) filter (where original is null) as last_part,
        max(one_stem) as one_stem,
        max(other_stem) as other_stem,
        bool_or(is_mixed) as is_mixed,
        count(distinct concat_ws('/', path_values, part)) as parts_present,
        max(parts) as parts_declared,
        -- Numbers that start higher are codes, such as those of branches.
        case when min(part_number) <= 2 then max(part_number) + 1 - least(min(part_number), 1) - count(distinct part_number) end as parts_skipped,
        count(distinct concat_ws('/', path_values, cast(parts as varchar), cast(part = '' as varchar))) > count(distinct path_values)
            or count(distinct concat_ws('/', path_values, part)) < count(distinct name) filter (where original is null) as is_sent_twice,
        max(edition) > max(first_last_edition) and max(concat(path_values, part)) <> '' as lacks_a_part
    from dated
    group by extract_number
),

extracts as (
    select
        *,
        lag(extract_rows) over (order by extract_number) as rows_before,
        lag(extract_files) over (order by extract_number) as files_before,
        max(extract_rows) over (order by extract_number) as most_rows
    from sizes
)
{% endmacro %}


{#- SQL for the reason to hold a file of a full extract. A loss holds its last part alone, which one decision lets in. -#}
{% macro extract_doubt(contract) %}
{%- set limit = weir.loss_limit(contract) %}
case
    when other_stem is not null then 'weir cannot tell whether ' || one_stem || ' and ' || other_stem || ' are parts of one extract, '
        || 'or whether one replaces the other. Put {part}, a numbered {version} or a time in the pattern for files, or discard one'
    when is_sent_twice then 'its extract has a part twice, or parts that are numbered in two ways. Discard the files that are replaced'
    when lacks_a_part then 'another time or version of that date has a part that its own lacks. '
        || 'If the parts of one extract differ in their times, let {part} cover the time. Accepted, its own would be the whole table'
    when is_outranked then 'it was overwritten after a file that its name ranks later. Discard the one that is out of date'
    when is_mixed then 'it is an overwritten part of an extract, and weir cannot tell which others belong with it. '
        || 'Have the date put in their names, or set when_overwritten: replace. Accepted, it would be the whole table'
    when precedence = last_part and parts_present < parts_declared
        then 'its extract has ' || cast(parts_present as varchar) || ' of its ' || cast(parts_declared as varchar) || ' parts'
    when precedence = last_part and parts_skipped > 0
        then 'the numbers of its extract''s parts skip ' || cast(parts_skipped as varchar)
        || '. If they are codes, write another name for {part}, and give a column that from_path'
    {%- if limit.severity == 'error' %}
    when precedence <> last_part then null
    when extract_rows < (1 - {{ limit.ratio }}) * (case when extract_rows = 0 then most_rows else rows_before end)
        then 'its extract has ' || cast(extract_rows as varchar) || ' rows and the one before had ' || cast(rows_before as varchar)
        || ', and max_loss allows a loss of {{ limit.ratio }}'
    when extract_files < files_before and {{ limit.ratio }} < 1
        then 'its extract has ' || cast(extract_files as varchar) || ' file(s) and the one before had ' || cast(files_before as varchar)
    {%- endif %}
end
{% endmacro %}


{#- A full extract with a key, each of whose versions is kept. -#}
{% macro is_dump(contract) %}{{ return(contract.settings.extract == 'full' and contract.key | length > 0) }}{% endmacro %}
