{#- The regular expressions that the lenient readers share between engines. -#}
{% macro number_patterns() %}
    {% set indian = '[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}' %}
    {% set spaced = "[0-9]*|[1-9][0-9]{0,2}(?:(?: [0-9]{3})+|(?:'[0-9]{3})+)" %}
    {% set currency = '(?:US|AU?|CA?|NZ|HK|MX|R|S)?\\$|[€£¥￥₹₩₽₺₪₫₴₦₱฿]|zł|Kč|kr'
        ~ '|AED|ARS|AUD|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KES|KRW'
        ~ '|MXN|MYR|NGN|NOK|NZD|PHP|PLN|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR' %}
    {{ return({
        'currency': currency,
        'accounting_zero': '(?:%s)\\.?\\p{Zs}*[-−–—]|[-−–—]\\p{Zs}*(?:%s)\\.?' % (currency, currency),
        'percent_frame': '[-+(]?(?:#\\)?[%％]|[%％]#)[-)]?',
        'side_frame': '(?i:#[CD]R\\.?|[CD]R\\.?#)',
        'with_point': '(?:' ~ spaced ~ '|[1-9][0-9]{0,2}(?:,[0-9]{3})+|' ~ indian ~ ')(?:\\.[0-9]+)?',
        'with_comma': '(?:' ~ spaced ~ '|[1-9][0-9]{0,2}(?:\\.[0-9]{3})+)(?:,[0-9]+)?',
        'parts': "([^0-9.,#]*)([0-9.,]?(?:[0-9.,' ]*[0-9])?)(?:[eE]([+-]?[0-9]{1,3}))?([^0-9#]*)",
    }) }}
{% endmacro %}


{#- Fits the numbers that often stand for no value and are seldom a measurement, written without trailing zeros. -#}
{% macro missing_code_pattern() %}
    {% set limits = '-32768|-32767|32767|65535|-2147483648|-2147483647|2147483647|4294967295' %}
    {{ return('(?:-99+|999+)(?:\\.9+)?|-(?:99+8|888+|777+)|8888+|7777+|' ~ limits) }}
{% endmacro %}


{#- Fits ="00123", with which an export keeps a spreadsheet from reading text as a number. -#}
{% macro text_formula_pattern() %}{{ return('="[^"]*(?:""[^"]*)*"') }}{% endmacro %}


{#- Its groups are the days and their fraction. A fraction needs four digits before it: 45,296 may group thousands. -#}
{% macro serial_pattern() %}{{ return('([0-9]{4,7}|[0-9]{1,3}\\z)(?:[.,]([0-9]+))?') }}{% endmacro %}


{#- Its groups are the weekday, three fields of a date, the clock, UTC by name, and an offset's sign, hours and minutes. -#}
{% macro moment_pattern() %}
    {% set weekday = '(?:(mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|day|sday|nesday|rsday|urday)?\\.?,? +)?' %}
    {% set field = '([0-9]+|[a-z]+)(?:st|nd|rd|th)?(?:[-/]|[.,] *| +(?:of +)?)' %}
    {% set clock = '([0-9]+(?::[0-9:.,]+)?(?: ?[ap]\\.?m\\.?)?)' %}
    {% set zone = '(z|utc|gmt)?(?:([+-])(0?[0-9]|1[0-4])(?::?([0-5][0-9]))?)?(?: utc)?' %}
    {{ return(weekday ~ field ~ field ~ '([0-9]+)(?:(?:t|,? +(?:at +)?)' ~ clock ~ ' ?' ~ zone ~ ')?') }}
{% endmacro %}
