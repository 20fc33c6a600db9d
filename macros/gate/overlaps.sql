{#- (delivery_id, question) for each new file whose rows would count twice. -#}
{% macro overlaps(contract) %}
select delivery_id, min(question) as question
from (
    {{ weir.repeating_files(contract) | trim | indent }}
    union all
    {{ weir.renamed_copies(contract) | trim | indent }}
) as questions
group by delivery_id
{% endmacro %}


{#-
    The new files that repeat much of another, as dumps and running totals do. Without a key both would count, so the
    contract must say whether they should. Only the ends of the new files, and of the last that were published, are read.
-#}
{% macro repeating_files(contract) %}
{%- set settings = contract.settings %}
{%- if contract.key or settings.extract or settings.when_repeated == 'count' %}
{{ weir.no_rows({'delivery_id': 'integer', 'question': 'varchar'}) }}
{%- else %}
select
    delivery_id,
    'many of its rows are also in ' || max(other_path) || ', and would count twice. Set a key, or extract: full (each file is '
        || 'the whole table) or incremental (every row of every file counts), or discard one of the two' as question
from (
    select delivery_id, other_path
    from (
        select
            delivery_id, is_new, compared_rows,
            lag(delivery_id) over alike as other_id, lag(path) over alike as other_path, lag(compared_rows) over alike as other_rows
        from (
            select *, count(*) over (partition by delivery_id) as compared_rows
            from (
                select distinct
                    _file as delivery_id, _path as path, _precedence as precedence, _is_new as is_new, _batch_date as batch_date,
                    {{ weir.row_hash(contract.columns.values() | list) }} as row_hash
                from ({{ weir.file_ends(contract) | indent(16) }}
                ) as ends
            ) as hashed
        ) as counted
        -- Where a model shows the batch date, a row that comes again under another is that day's figure.
        window alike as (partition by row_hash{{ ', batch_date' if not settings.event_time and weir.uses_batch_date(contract) }} order by is_new, precedence)
    ) as compared
    where is_new and other_id is not null
    group by delivery_id, other_id, other_path
    -- Events seldom recur by chance.
    having count(*) >= 3 and {{ 5 if settings.event_time else 2 }} * count(*) >= least(max(compared_rows), max(other_rows))
) as pairs
group by delivery_id
{%- endif %}
{% endmacro %}


{#-
    The new files that differ from another of their date by words added to a path column, as "Copy of north" does from
    "north", and that have half of its rows. Neither sign is enough: there is a York and a New York, and branches share lists.
-#}
{% macro renamed_copies(contract) %}
{%- set own = contract.columns.values() | rejectattr('settings.from_path') | list %}
{%- set places = contract.columns.values() | map(attribute='settings.from_path') | select | reject('eq', 'date') | list %}
{%- if not (own and places) %}
{{ weir.no_rows({'delivery_id': 'integer', 'question': 'varchar'}) }}
{%- else %}
{%- set files -%}
    select
        delivery_id, path, path_values, batch_date, records, delivery_id not in {{ weir.published_deliveries() }} as is_new,
        translate(lower(path_values), '_-.()/', '      ') as words
    from deliveries where status is null
{%- endset %}
{%- set holds = "' ' || replace({0}.words, ' ', '  ') || ' ' like '% ' || replace({1}.words, ' ', ' % ') || ' %'" %}
select
    _file as delivery_id,
    'by its name and its rows it is a copy of ' || _other_path || ', and both would count. If it is a correction, give it '
        || 'that name and discard this one. Accept it if these are rows of its own' as question
from (
    select _file, _other_path, _fewer, count(*) filter (where _delivery_id = _file) as here, count(*) filter (where _delivery_id <> _file) as there
    from {{ contract.screened }}
    inner join (
        select
            one.delivery_id as _file, other.path as _other_path, least(one.records, other.records) as _fewer,
            case when is_own then one.delivery_id else other.delivery_id end as _compared
        from ({{ files }}) as one
        inner join ({{ files }}) as other
            on coalesce(cast(one.batch_date as varchar), '') = coalesce(cast(other.batch_date as varchar), '')
        cross join (values (true), (false)) as sides (is_own)
        where one.is_new and one.path_values <> other.path_values
            and ({{ holds.format('one', 'other') }} or not other.is_new and {{ holds.format('other', 'one') }})
    ) as pairs on _delivery_id = _compared
    where _errors is null
    group by _file, _other_path, _fewer, {{ weir.row_hash(own) }}
) as compared
group by _file, _other_path, _fewer
having sum(least(here, there)) >= 3 and 2 * sum(least(here, there)) >= _fewer
{%- endif %}
{% endmacro %}


{#- Whether a model that is made from the feed's rows names `_batch_date`. The list of ids grows as it is walked. -#}
{% macro uses_batch_date(contract) %}
    {% set ids = [] %}
    {% for node in graph.nodes.values() if node.resource_type in ['model', 'snapshot'] and '_batch_date' in node.raw_code %}
        {% do ids.append(node.unique_id) %}
    {% endfor %}
    {% for id in ids if id in graph.nodes and not graph.nodes[id].config.meta.weir_role %}
        {% do ids.extend(graph.nodes[id].depends_on.get('nodes', []) | reject('in', ids) | list) %}
    {% endfor %}
    {{ return(contract.models.staging.unique_id in ids) }}
{% endmacro %}


{% macro file_ends(contract) %}
select
    {%- for column in contract.columns.values() %}
    {{ 'lower(%s) as ' % column.sql if weir.type_family(column.data_type) == 'text' }}{{ column.sql }},
    {%- endfor %}
    _batch_date,
    files.*
from {{ contract.screened }}
inner join (
    select delivery_id as _file, path as _path, precedence as _precedence, records as _records, is_new as _is_new
    from (
        select *, row_number() over (partition by is_new order by precedence desc) as age, bool_or(is_new) over () as has_news, count(*) over () as files
        from (
            select *, delivery_id not in {{ weir.published_deliveries() }} as is_new
            from deliveries where status is null
        ) as live
    ) as aged
    where has_news and files > 1 and (is_new or age <= 20)
) as files on _delivery_id = _file
where _errors is null and (_record_number <= 1000 or _record_number > _records - 1000)
{% endmacro %}


{#- The files from `weir rejects` that correct a row which has since left quarantine. With a key, the later row wins. -#}
{% macro needless_corrections(contract) %}
{%- set added = {} %}
{%- for name in ['weir_file', 'weir_record'] %}{% do added.update({name: {'name': name, 'headers': [name], 'settings': {}}}) %}{% endfor %}
{%- set names = weir.delivered_text(dict(contract, columns=added)) %}
{%- if contract.key or 'raw.' not in names.weir_file or 'raw.' not in names.weir_record %}
{{ weir.no_rows({'delivery_id': 'integer', 'question': 'varchar'}) }}
{%- else %}
select
    corrections.delivery_id,
    min('it corrects record ' || cast(_record_number as varchar) || ' of ' || path)
        || ', which is no longer in quarantine, so both would count. Send it again without such rows, or discard it' as question
from (
    select
        raw._delivery_id as delivery_id,
        trim(replace({{ names.weir_file }}, chr(9), '')) as corrected_path,
        try_cast(trim(replace({{ names.weir_record }}, chr(9), '')) as bigint) as corrected_record
    from {{ contract.raw }} as raw
    where {{ names.weir_file }} is not null
) as corrections
inner join (select delivery_id as _original, path from deliveries where status is null) as originals
    on corrected_path = path and _original <> corrections.delivery_id
inner join (select _delivery_id, _record_number from {{ contract.screened }} where _errors is null) as valid
    on _delivery_id = _original and _record_number = corrected_record
group by corrections.delivery_id
{%- endif %}
{% endmacro %}
