# Completion for babs. In ~/.config/fish/config.fish: babs completion fish | source
function __babs_candidates
    set -l words (commandline -opc)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    command -q -- $program; or return
    set -l line (commandline -pc | string collect)
    set -l answer (command $program --complete=$line 2>/dev/null)
    switch "$answer[1]"
        case words
            string join \n -- $answer[2..]
        case files folders
            set -l path (string sub -s (math 1 + (string length -- "$answer[2]")) -- (commandline -ct))
            if test $answer[1] = files
                string join \n -- "$answer[2]"(__fish_complete_path "$path")
            else
                string join \n -- "$answer[2]"(__fish_complete_directories "$path")
            end
    end
end
complete -c babs -f -a '(__babs_candidates)'
