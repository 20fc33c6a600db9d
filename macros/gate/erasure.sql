{#-
    An erased cell of raw ends in invisible padding, so it reads as null, or as the stand-in that comes before that.
    `broke` precedes the ending if the value broke a rule, and `aged` opens a cell that only a retention period erased.
-#}
{% macro erased_signs() %}
    {{ return({'ending': '\ufeff\ufeff\u200b\u200b', 'broke': '\u200a', 'aged': '\u2009'}) }}
{% endmacro %}


{#- The feeds' columns that those of a staging model refer to. -#}
{% macro feed_references(staging) %}
    {% set found, tests = [], graph.nodes.values() | selectattr('attached_node', 'eq', staging.unique_id) %}
    {% for test in tests | sort(attribute='name') if test.test_metadata.name == 'relationships' %}
        {% set parent = graph.nodes.get(test.depends_on.nodes | reject('eq', test.attached_node) | first or test.attached_node) %}
        {% set column, field = weir.tested_column(test, staging), (test.test_metadata.kwargs.field or '').strip('"') | lower %}
        {% for name in (parent.columns if column and parent and parent.config.meta.weir_role == 'staging' else []) if name | lower == field %}
            {% do found.append({'column': column.name, 'feed': parent.config.meta.weir_feed, 'field': name, 'parent': parent.unique_id}) %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{#- The names of a staging model's personal columns, and of those that refer to one. -#}
{% macro erasable_columns(staging) %}
    {% set names = [] %}
    {% for name, column in staging.columns.items() if column.config.meta.get('personal', column.meta.personal) %}{% do names.append(name) %}{% endfor %}
    {% for reference in weir.feed_references(staging) if reference.column not in names %}
        {% set theirs = names if reference.parent == staging.unique_id else weir.erasable_columns(graph.nodes[reference.parent]) %}
        {% do names.append(reference.column) if reference.field in theirs %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}


{#- The two columns that say of a row of raw which of its cells were erased, and whether one of those had broken a rule. -#}
{% macro erasure_columns(delivered, erasable) -%}
    {%- set signs, names = weir.erased_signs(), [] -%}
    {%- for name, text in delivered.items() if name in erasable -%}
        {%- do names.append('case when %s like %s then %s end' % (text, weir.literal('%' ~ signs.ending), weir.literal('<' ~ name ~ '>'))) -%}
    {%- endfor -%}
        {{ weir.joined(names, '') }} as _erased,
        {% for text in delivered.values() %}{{ text }} like {{ weir.literal('%' ~ signs.broke ~ signs.ending) }}{{ ' or ' if not loop.last }}{% endfor %} as _was_broken,
{%- endmacro %}


{#- `delivered`, with something in each erased cell. A line with gaps would look like a total. -#}
{% macro as_filled(contract, delivered, erasable) %}
    {% set filled, ending = dict(delivered), weir.literal('%' ~ weir.erased_signs().ending) %}
    {% for name in erasable %}
        {% set text, filler = delivered[name], 'erased' if weir.type_family(contract.columns[name].data_type) == 'text' else 0 %}
        {% do filled.update({name: "case when %s like %s then coalesce(%s, '%s') else %s end" % (text, ending, weir.value_function('unpadded', text), filler, text)}) %}
    {% endfor %}
    {{ return(filled) }}
{% endmacro %}


{% macro is_erased(names) -%}
    coalesce({% for name in names %}strpos(_erased, {{ weir.literal('<' ~ name ~ '>') }}) > 0{{ ' or ' if not loop.last }}{% endfor %}, false)
{%- endmacro %}


{#- Those of some columns that SQL names, outside its strings. -#}
{% macro named_in(sql, names) %}
    {% set words, found = modules.re.findall("'[^']*'|(?:_text_)?(\\w+)", sql | lower), [] %}
    {% for name in names if name | lower in words %}{% do found.append(name) %}{% endfor %}
    {{ return(found) }}
{% endmacro %}


{#- An erasure changes no verdict: a rule passes over the cells that it took, and a row that they had put in quarantine stays. -#}
{% macro spare_erased(rules, contract) %}
    {% set erasable = weir.erasable_columns(contract.models.staging) %}
    {% for rule in rules if not rule.parent %}
        {% set names = weir.named_in(rule.is_broken, erasable) %}
        {% do rule.update(is_broken='(' ~ rule.is_broken ~ ') and not ' ~ weir.is_erased(names)) if names %}
    {% endfor %}
    {% do rules.append(weir.rule('erased', none, '_was_broken', 'broke a rule with a value that has been erased', 'validity')) if erasable %}
{% endmacro %}


{#- The same for the test that proves a rule: a condition on staged rows, or none. -#}
{% macro unless_erased(test) %}
    {% set staging, holds = graph.nodes.get(test.attached_node), test.config.meta.get('weir_row_rule', {}).holds %}
    {% if not (staging and staging.config.meta.weir_role == 'staging' and (holds or test.test_metadata.name in ['not_null', 'accepted_values'])) %}
        {{ return(none) }}
    {% endif %}
    {% set sql = (holds or weir.tested_column(test, staging).name) ~ ' ' ~ (test.config.where or '') %}
    {#- Finding them reads every column and test of the feed, so the first test leaves them in the graph for the others. -#}
    {% set erasable = graph.setdefault('weir_erasable', {}) %}
    {% do erasable.update({staging.unique_id: weir.erasable_columns(staging)}) if staging.unique_id not in erasable %}
    {% set names = weir.named_in(sql, erasable[staging.unique_id]) %}
    {% if names -%}
        not exists (
            select 1 from (
                select _delivery_id as _id, _record_number as _number from {{ weir.contract(staging.config.meta.weir_feed).screened }} where {{ weir.is_erased(names) }}
            ) as erased
            where _id = _delivery_id and _number = _record_number
        )
    {%- else %}
        {{ return(none) }}
    {% endif %}
{% endmacro %}


{#- The same for a limit on a delivery: an erased value still counts as one. -#}
{% macro counting_erased(measure, contract) %}
    {% set counted = namespace(sql=measure) %}
    {% for name in weir.erasable_columns(contract.models.staging) if 'count(' in measure %}
        {% set filled = 'count(case when %s is not null or %s then 1 end)' % (weir.identifier(name), weir.is_erased([name])) %}
        {% set counted.sql = modules.re.sub('count\\("?' ~ name ~ '"?\\)', filled, counted.sql) %}
    {% endfor %}
    {{ return(counted.sql) }}
{% endmacro %}


{#- What scripts/weir/privacy/erasure needs in order to read raw as the gate does: see terms.py there. -#}
{% macro erasure_terms() %}
    {% set terms = {} %}
    {% for contract in weir.contracts() %}
        {% set columns = {} %}
        {% for name, column in contract.columns.items() %}
            {% set among_others = [] %}
            {% for header in column.headers %}{% do among_others.append(weir.other_field(header)) %}{% endfor %}
            {% do columns.update({name: {
                'clean': weir.clean_text(weir.identifier('_cell_' ~ name), column.data_type, column.spelling),
                'read': weir.read_value(column.text, column.data_type, column.spelling),
                'among_others': among_others,
            }}) %}
        {% endfor %}
        {% do terms.update({contract.feed: {
            'columns': columns, 'references': weir.feed_references(contract.models.staging), 'judged': weir.judged_cells(contract, columns),
            'folded': weir.folded('sent'), 'signs': weir.erased_signs(),
        }}) %}
    {% endfor %}
    {{ return(terms) }}
{% endmacro %}


{#-
    The rows of `cells`, which has each column's text as `_cell_<name>`, typed and judged by the rules that need no other row.
      _breaks_<name>   a rule that names the column is broken
      _misfit_<name>   the value may belong in another cell: it cannot be read, or is text that breaks a rule of its own
      _vouched_<name>  the column has a type or a rule that such a value would have broken
      _label_<name>    it is only a word for a total
-#}
{% macro judged_cells(contract, columns) %}
{%- set rules, cells = [], {} %}
{%- for rule in weir.row_rules(contract) if rule.severity == 'error' and not rule.parent and rule.name not in ['malformed', 'unknown_field', 'expired'] %}
    {#- Only its neighbours settle a time in the repeated hour. -#}
    {%- do rules.append(dict(rule, names=weir.named_in(rule.is_broken, columns))) if not (rule.name == 'format' and weir.is_local_time(contract.columns[rule.column])) %}
{%- endfor %}
{%- for name in columns %}{% do cells.update({name: weir.identifier('_cell_' ~ name)}) %}{% endfor %}
select
    {%- for name, column in contract.columns.items() %}
    {%- set is_text, naming, own = weir.type_family(column.data_type) == 'text', [], [] %}
    {%- for rule in rules if name in rule.names %}
        {%- do naming.append('(' ~ rule.is_broken ~ ')') %}
        {%- do own.append(naming[-1]) if rule.column == name and rule.name not in ['presence', 'consistency'] and (is_text or rule.name in ['type', 'format']) %}
    {%- endfor %}
    coalesce({{ naming | join(' or ') or 'false' }}, false) as {{ weir.identifier('_breaks_' ~ name) }},
    coalesce({{ own | join(' or ') or 'false' }}, false) as {{ weir.identifier('_misfit_' ~ name) }},
    {{ (own | length > 0 or not is_text) | lower }} as {{ weir.identifier('_vouched_' ~ name) }},
    {{ weir.fully_matches(column.text, '(?i)(?:grand )?\\pL+:?') }} and {{ weir.has_total_word("'|' || lower(" ~ column.text ~ ") || '|'") }}
        as {{ weir.identifier('_label_' ~ name) }},
    {%- endfor %}
    *
from (
    select
        coalesce({{ contract.settings.deleted_when or 'false' }}, false) as _is_deleted,
        cast({{ contract.columns[contract.settings.event_time].sql if contract.settings.event_time else 'null' }} as date) as _event_date,
        *
    from (
        select {% for name, column in columns.items() %}{{ column.read }} as {{ weir.identifier(name) }}, {% endfor %}*
        from (
            select {% for name, column in columns.items() %}{{ column.clean }} as {{ contract.columns[name].text }}, {% endfor %}{{ weir.erasure_columns(cells, weir.erasable_columns(contract.models.staging)) }} *
            from cells
        )
    )
)
{% endmacro %}
