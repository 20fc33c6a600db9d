{#- The CTE `extracts`, for `life_cycle`: the size of each full extract, and of the one before. -#}
{% macro extracts(contract) %}
extracts as (
    select
        *,
        lag(extract_rows) over (order by extract_number) as rows_before,
        lag(extract_files) over (order by extract_number) as files_before,
        max(extract_rows) over (order by extract_number) as most_rows
    from (
        select
            extract_number,
            sum(case when original is null then records else 0 end) as extract_rows,
            count(*) as extract_files,
            max(precedence) filter (where original is null) as last_part,
            max(one_stem) as one_stem,
            max(other_stem) as other_stem,
            bool_or(is_mixed) as is_mixed
        from (
            select
                *,
                min_by(path, stem) over (partition by batch_date) as one_stem,
                case when min(stem) over (partition by batch_date) <> max(stem) over (partition by batch_date)
                    then max_by(path, stem) over (partition by batch_date) end as other_stem,
                {{ 'false' if contract.settings.when_overwritten == 'replace' else 'batch_date is null and version > 1' }}
                    and min(name) over (partition by batch_date, edition) <> max(name) over (partition by batch_date, edition) as is_mixed
            from compared
            where stands and not has_grown
                and not (is_overwritten and {{ 'true' if contract.settings.when_overwritten == 'replace' else 'batch_date is not null' }})
        ) as files
        group by extract_number
    ) as sizes
)
{% endmacro %}


{#- SQL for the reason to hold a file of a full extract. A loss holds its last part alone, which one decision lets in. -#}
{% macro extract_doubt(contract) %}
{%- set limit = weir.loss_limit(contract) %}
case
    when other_stem is not null then 'weir cannot tell whether ' || one_stem || ' and ' || other_stem || ' are parts of one extract, '
        || 'or whether one replaces the other. Put {part}, {version} or a time in the pattern for files'
    when is_mixed then 'it is an overwritten part of an extract, and weir cannot tell which others belong with it. '
        || 'Have the date put in their names, or set when_overwritten: replace'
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
