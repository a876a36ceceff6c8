# Completion for fish. galley itself supplies the words.

function __galley_complete
    set -l words (commandline -opc)
    set -l begun (commandline -ct)
    galley __complete $words[2..] "$begun" 2>/dev/null
end

complete -c galley -f -a '(__galley_complete)'
complete -c galley -F -n 'not __galley_complete >/dev/null'
